/* The loading of images, and the launching of their kernels. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blocks.h"
#include "counts.h"
#include "cuda_status.h"
#include "h100.h"
#include "memory.h"
#include "process.h"
#include "report.h"

typedef struct {
    const image *image;
    char ptx[4000]; /* its path in the cache */
    u64 *addresses;
} module;

typedef struct {
    const kernel *kernel;
    module *module;
    kernel_code *code; /* translated at its first launch */
} function;

/* The build defines PYTHON, TRANSLATOR and CACHE. */
static void translate(const char *ptx, const char *number)
{
    const char *command[] = {PYTHON, TRANSLATOR, ptx, number, NULL};
    pid_t child;
    int status = 1;
    if (posix_spawn(&child, PYTHON, NULL, NULL, (char **)command, environ) == 0)
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    if (status)
        gpu_fault(0, "cannot translate %s", ptx);
}

/* A symbol of one of translate.py's libraries: a kernel's, or with no number the image's. */
static void *translated(const module *m, const char *number, const char *symbol)
{
    char library[4096];
    snprintf(library, sizeof library, "%s%s%s.so", m->ptx, *number ? "." : "", number);
    if (access(library, R_OK))
        translate(m->ptx, number);
    void *code = dlopen(library, RTLD_NOW);
    if (!code)
        gpu_fault(0, "%s", dlerror());
    return dlsym(code, symbol);
}

/* Other ranks must never see half of the file. */
static void store(const char *path, const char *text)
{
    char draft[4096];
    snprintf(draft, sizeof draft, "%s.%d", path, getpid());
    mkdir(CACHE, 0777);
    FILE *file = fopen(draft, "we");
    if (!file || fputs(text, file) < 0 || fclose(file) || rename(draft, path))
        gpu_fault(0, "cannot write %s: %s", path, strerror(errno));
}

/* keep-ptx left the PTX after the ELF file. Its translation is cached under its hash. */
int cuModuleLoadDataEx(module **result, const Elf64_Ehdr *elf)
{
    LOCKED;
    const u64 sections = elf->e_shoff + (u64)elf->e_shnum * elf->e_shentsize;
    const u64 segments = elf->e_phoff + (u64)elf->e_phnum * elf->e_phentsize;
    const char *text = (const char *)elf + (sections > segments ? sections : segments) + 1;
    const char *mark = "SIMULATED-GPU-PTX\n";
    if (strncmp(text, mark, strlen(mark)) != 0)
        gpu_fault(0, "this program's images hold no PTX; use the simulated-gpu preset");
    text += strlen(mark);
    u64 hash = 0;
    for (const char *c = text; *c; c++)
        hash = (hash ^ *c) * 0x100000001b3;

    module *m = *result = resized(NULL, 0, sizeof *m);
    snprintf(m->ptx, sizeof m->ptx, "%s/%016lx.ptx", CACHE, hash);
    if (access(m->ptx, R_OK))
        store(m->ptx, text);

    m->image = translated(m, "", "gpu_image");
    gpu.addresses = m->addresses = resized(NULL, 0, (m->image->variable_count + 1) * sizeof(u64));
    for (u32 k = 0; k < m->image->variable_count; k++)
        if (!m->image->variables[k].is_shared)
            m->addresses[k] = allocate(m->image->variables[k].size, VARIABLE);
    m->image->initialise();
    return OK;
}

int cuModuleGetGlobal_v2(u64 *address, size_t *bytes, const module *m, const char *name)
{
    for (u32 k = 0; k < m->image->variable_count; k++) {
        if (m->addresses[k] && !strcmp(m->image->variables[k].name, name)) {
            *address = m->addresses[k];
            *bytes = m->image->variables[k].size;
            return OK;
        }
    }
    return NOT_FOUND;
}

int cuModuleGetFunction(function **result, module *m, const char *name)
{
    LOCKED;
    for (const kernel *k = m->image->kernels; k < m->image->kernels + m->image->kernel_count; k++) {
        if (!strcmp(k->name, name)) {
            *result = resized(NULL, 0, sizeof(function));
            **result = (function){.kernel = k, .module = m};
            return OK;
        }
    }
    return NOT_FOUND;
}

static u32 most_threads(const kernel *k)
{
    const u32 by_registers = REGISTERS / ((k->registers + 7) & -8) & -128;
    return by_registers < k->most_threads ? by_registers : k->most_threads;
}

int cuFuncGetAttribute(int *value, int attribute, const function *f)
{
    if (attribute != 0)
        return NOT_SUPPORTED;
    *value = (int)most_threads(f->kernel);
    return OK;
}

int cuLaunchKernel(function *f, u32 blocks, u32 blocks_y, u32 blocks_z, u32 threads, u32 threads_y,
                   u32 threads_z, u32 dynamic_shared, void *stream, void **arguments, void **extra)
{
    LOCKED;
    const kernel *k = f->kernel;
    if (blocks_y * blocks_z * threads_y * threads_z != 1 || dynamic_shared)
        gpu_fault(0, "%s: only 1D launches without dynamic shared memory are simulated", k->name);
    if (blocks - 1 >= INT32_MAX || threads - 1 >= most_threads(k) ||
        k->shared_bytes > MOST_SHARED_BYTES)
        gpu_fault(0,
                  "%s cannot have %u blocks of %u threads, with %u registers and %u shared bytes",
                  k->name, blocks, threads, k->registers, k->shared_bytes);

    _Alignas(16) u8 parameters[4096];
    const u32 *offsets = k->parameter_offsets, size = offsets[k->parameter_count];
    for (u32 n = 0; arguments && n < k->parameter_count; n++)
        memcpy(parameters + offsets[n], arguments[n], offsets[n + 1] - offsets[n]);
    if (extra && *(size_t *)extra[3] != size)
        gpu_fault(0, "%s takes %u bytes, but is given %zu", k->name, size, *(size_t *)extra[3]);
    if (extra)
        memcpy(parameters, extra[1], size);

    /* The driver makes room for a stack whose size the linker knows. */
    const u32 requested = requested_stack_bytes();
    gpu.stack_limit = k->stack_bytes > (int)requested ? (u32)k->stack_bytes : requested;
    gpu.blocks = blocks;
    gpu.threads = threads;
    gpu.addresses = f->module->addresses;
    gpu.counts = (counts){.launches = 1, .blocks = blocks, .threads = (u64)blocks * threads};
    if (!f->code) {
        char number[16];
        snprintf(number, sizeof number, "%d", (int)(k - f->module->image->kernels));
        f->code = translated(f->module, number, "gpu_kernel");
    }
    report_kernel(k, f->module->ptx);
    run_blocks(f->module->image, f->code, parameters);
    report_kernel(NULL, NULL);
    count_launch(k);
    return OK;
}
