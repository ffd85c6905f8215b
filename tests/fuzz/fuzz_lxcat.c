/* Reads the processes of the target G from an LXCat file. */
#include <math.h>

#include "collisions/lxcat.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pic_warnings warnings;
    warnings.count = 0;
    const char *path = write_scratch_file("lxcat.txt", data, size);
    pic_error err = {0};
    pic_lxcat_set set;
    const pic_lxcat_request request = {.paths = &path, .path_count = 1, .target = "G"};
    check_outcome(pic_lxcat_read(&request, &set, &warnings, &err), &err);
    for (int i = 0; err.status == PIC_OK && i < set.count; i++)
        check_table(&set.processes[i].cross_section);
    pic_lxcat_free(&set);
    return 0;
}
