/* The results of the CUDA driver's calls. */
#pragma once

enum { OK, INVALID_VALUE, OUT_OF_MEMORY, NO_DEVICE = 100, NOT_FOUND = 500, NOT_SUPPORTED = 801 };
