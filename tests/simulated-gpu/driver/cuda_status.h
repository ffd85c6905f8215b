/* The results of the CUDA driver's calls. */
#pragma once

enum {
    OK = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801
};
