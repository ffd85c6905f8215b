/* Faults, which end the program at once, and findings, which make it fail at its end. */
#pragma once

#include "gpu.h"

/** Names the running kernel in reports. Both are NULL between launches. */
void report_kernel(const kernel *running, const char *ptx);

/** Prints a finding, once for each line of a kernel. `remark` follows its place. */
void report_finding(const char *what, u32 line, const char *remark);

void fail_on_findings(void);
