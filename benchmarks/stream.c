/* The floor under a step: the time to stream the arrays that the push reads and writes, with no
 * grid. usage: pic-stream DIMENSIONS PARTICLES. Prints nanoseconds per particle. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/device.h"

enum { RUN = PIC_OFFLOAD ? 1 : 512, REPEATS = 9 };

/* `arrays` holds a position and a velocity for each axis, then the weight, then next_collision. */
static void stream(const pic_device *device, double *arrays, int dims, int64_t count)
{
    PIC_KERNEL(device, count, arrays)
    for (int64_t first = 0; first < count; first += RUN) {
        const double *weight = arrays + 2 * count * dims;
        const uint32_t *next_collision = (const uint32_t *)(weight + count);
        for (int64_t axis = 0; axis < dims; axis++) {
            double *x = arrays + 2 * axis * count, *v = x + count;
            for (int64_t i = first; i < first + RUN; i++) {
                v[i] += next_collision[i] ? 0 : weight[i];
                x[i] += v[i];
            }
        }
    }
}

int main(int argc, char **argv)
{
    const int dims = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    const int64_t count = argc == 3 ? strtoll(argv[2], NULL, 10) / RUN * RUN : 0;
    if (dims < 1 || dims > 3 || count < 1) {
        fputs("usage: pic-stream DIMENSIONS PARTICLES\n", stderr);
        return EXIT_FAILURE;
    }
    pic_error err = {0};
    const pic_device device = pic_device_open(0);
    double *arrays = pic_device_zeros(&device, count, (2 * dims + 2) * sizeof *arrays, &err);
    if (!arrays) {
        fprintf(stderr, "error: %s\n", err.message);
        return EXIT_FAILURE;
    }
    stream(&device, arrays, dims, count);
    const double start = omp_get_wtime();
    for (int repeat = 0; repeat < REPEATS; repeat++)
        stream(&device, arrays, dims, count);
    printf("%g\n", 1e9 * (omp_get_wtime() - start) / REPEATS / (double)count);
    pic_device_free(&device, arrays);
    return EXIT_SUCCESS;
}
