#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "memory.h"

enum { FAULT_STATUS = 99 };

static const kernel *running_kernel;
static const char *running_ptx;
static bool has_findings;

void report_kernel(const kernel *running, const char *ptx)
{
    running_kernel = running;
    running_ptx = ptx;
}

void gpu_fault(u32 line, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "simulated-gpu: %s\n", text);
    if (running_kernel)
        fprintf(stderr, "  in %s, block %u of %u, thread %u of %u\n  at %s:%u\n",
                running_kernel->name, gpu.block, gpu.blocks, gpu.self ? gpu.self->id : 0,
                gpu.threads, running_ptx, line);
    _exit(FAULT_STATUS);
}

void gpu_bad_access(u64 address, u32 size, int space, int kind, u32 line)
{
    const char *spaces[] = {"global", "shared", "local", "generic"};
    const char *kinds[] = {"load", "store", "atomic", "load", "store"};
    gpu_fault(line, "a %s%s %s of %u bytes at %#lx, which is %s",
              address % size ? "misaligned " : "", spaces[space], kinds[kind], size, address,
              describe_address(address));
}

void report_finding(const char *what, u32 line, const char *remark)
{
    static bool reported[1 << 20];
    bool *is_known = &reported[((uintptr_t)running_kernel / 8 * 7919 + line) % sizeof reported];
    if (!*is_known)
        fprintf(stderr, "simulated-gpu: %s in %s at %s:%u%s\n", what, running_kernel->name,
                running_ptx, line, remark);
    has_findings = *is_known = true;
}

void fail_on_findings(void)
{
    if (has_findings)
        gpu_fault(0, "there were races or uses of uninitialised memory; see above");
}

void gpu_note_uninitialised(u32 line)
{
    report_finding("uninitialised memory is used", line, "");
}

/* A running sum of 32 bits equals the poison by chance in a long run, but not twice at one line. */
void gpu_suspect_uninitialised(u32 line)
{
    static u32 suspects[256];
    if (suspects[line % 256] == line)
        gpu_note_uninitialised(line);
    suspects[line % 256] = line;
}
