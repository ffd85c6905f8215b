/* Reads the processes of the target G from an LXCat file: as it stands, and with choices made. */
#include <math.h>

#include "fuzz.h"
#include "input/lxcat/lxcat.h"

static void check_process(const pic_lxcat_process *process)
{
    check_table(&process->cross_section);
    REQUIRE((int)process->type < PIC_KIND_COUNT && !pic_kinds[process->type].between_particles);
    REQUIRE(isfinite(process->threshold) && process->threshold >= 0);
    REQUIRE(process->mass_ratio >= 0 && process->mass_ratio < 1);
    REQUIRE(isfinite(process->ion_mass));
    REQUIRE(isfinite(process->three_body_density) && process->three_body_density >= 0);
    REQUIRE(process->projectile[0] && process->source[0]);
}

static void read_set(const pic_lxcat_request *request)
{
    static pic_warnings warnings;
    warnings.count = 0;
    pic_error err = {0};
    pic_lxcat_set set;
    check_outcome(pic_lxcat_read(request, &set, &warnings, &err), &err);
    for (int i = 0; err.status == PIC_OK && i < set.count; i++)
        check_process(&set.processes[i]);
    pic_lxcat_free(&set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = write_scratch_file("lxcat.txt", data, size);
    pic_lxcat_request request = {.paths = &path, .path_count = 1, .target = "G"};
    read_set(&request);

    request.projectiles = (pic_lxcat_list){(const char *[]){PIC_LXCAT_ELECTRON, "G+"}, 2};
    request.database = (pic_lxcat_list){(const char *[]){"Second"}, (int)(size & 1)};
    request.skip = (pic_lxcat_list){(const char *[]){"G -> G*"}, (int)(size >> 1 & 1)};
    request.three_body_density = size >> 2 & 1 ? 1e6 : 0;
    read_set(&request);
    return 0;
}
