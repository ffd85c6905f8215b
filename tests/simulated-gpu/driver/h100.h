/* The limits of the simulated hardware. */
#pragma once

enum {
    MULTIPROCESSORS = 132,
    WARP = 32,
    BARRIERS = 16,
    MOST_THREADS = 1024, /* these three are for one block */
    MOST_SHARED_BYTES = 48 << 10,
    REGISTERS = 65536,
};
