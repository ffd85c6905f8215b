/* Small OpenMP kernels: sound ones, and one for each fault that the simulated GPU must catch.
 *   usage: simulated-gpu-kernels CASE */
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000, THREADS = 64, TASKS = 12, STAGES = 3, VALUES = TASKS * THREADS };

static const char *chosen;

static bool is(const char *name)
{
    return strcmp(chosen, name) == 0;
}

static void *device_zeros(size_t bytes)
{
    static const double zeros[STAGES * VALUES];
    void *memory = omp_target_alloc(bytes, 0);
    omp_target_memcpy(memory, zeros, bytes, 0, 0, 0, omp_get_initial_device());
    return memory;
}

static double download(const double *on_device)
{
    double value;
    omp_target_memcpy(&value, on_device, sizeof value, 0, 0, omp_get_initial_device(), 0);
    return value;
}

static double term(int i)
{
    return exp(-1e-3 * i) * sin(1e6 * i) + pow(i, 0.3) + i % 7;
}

/* libm, and a reduction over more teams than LLVM has records for. */
static bool reduction(double *x)
{
    double sum = 0, expected = 0;
#pragma omp target teams distribute parallel for is_device_ptr(x) reduction(+ : sum)               \
    num_teams(1500) thread_limit(32)
    for (int i = 0; i < N; i++)
        sum += x[i] = term(i);
    for (int i = 0; i < N; i++)
        expected += term(i);
    return fabs(sum / expected - 1) < 1e-13; /* the order of the sum, and the last bits of libm */
}

/* Shared memory with barriers, in LLVM's generic mode. */
static bool team(double *x)
{
#pragma omp target teams num_teams(1) thread_limit(THREADS) is_device_ptr(x)
    for (int round = 0; round < 3; round++) {
        double tile[THREADS];
        x[0] = round;
#pragma omp parallel
        {
            const int me = omp_get_thread_num(), all = omp_get_num_threads();
            tile[me] = x[0] + me;
#pragma omp barrier
            x[1 + me] = tile[(me + 1) % all];
        }
    }
    return download(x + 1) == 3;
}

/* Instructions that only assembly asks for. */
static bool hints(double *x)
{
#pragma omp target is_device_ptr(x)
    {
        x[0] = 1;
#ifdef __NVPTX__
        double a, b;
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(x + N));
        __asm__ volatile("nanosleep.u32 20;");
        __asm__ volatile("st.release.gpu.f64 [%0], %1;" ::"l"(x + 1), "d"(2.0) : "memory");
        __asm__ volatile("fence.acq_rel.gpu;" ::: "memory");
        __asm__ volatile("ld.volatile.v2.f64 {%0, %1}, [%2];" : "=d"(a), "=d"(b) : "l"(x));
        __asm__ volatile("ld.acquire.gpu.f64 %0, [%1];" : "=d"(a) : "l"(x));
        x[2] = a + b;
#endif
    }
    return download(x + 2) == 3;
}

typedef enum { NONE, OVERLAP, NO_WAIT, NO_ACQUIRE, NO_RELEASE, NO_BARRIER, ENDLESS } mistake;

static void wait_for(const int *finished, int count)
{
    for (int seen = -1; seen < count;) {
#pragma omp atomic read
        seen = *finished;
    }
}

/* Teams take tasks by ticket. Each stage reads what other tasks of the stage before it wrote. */
static bool stages(int teams, mistake flaw)
{
    double *x = device_zeros(sizeof *x * STAGES * VALUES);
    int *tickets = device_zeros(sizeof(int)), *finished = device_zeros(sizeof(int));
#pragma omp target teams num_teams(teams) thread_limit(THREADS) is_device_ptr(x, tickets, finished)
    {
        int ticket;
#ifdef __NVPTX__
#pragma omp allocate(ticket) allocator(omp_pteam_mem_alloc)
#endif
#pragma omp parallel firstprivate(x, tickets, finished, flaw)
        for (const int me = omp_get_thread_num();;) {
            if (me == 0) {
#pragma omp atomic capture
                ticket = (*tickets)++;
                if (ticket < STAGES * TASKS && flaw != NO_WAIT)
                    wait_for(finished, ticket / TASKS * TASKS + (flaw == ENDLESS));
                if (flaw != NO_ACQUIRE) {
#pragma omp flush
                }
            }
#pragma omp barrier
            const int task = ticket, stage = task / TASKS, i = task % TASKS * THREADS + me;
#pragma omp barrier
            if (stage >= STAGES)
                break;
            const int place = flaw == OVERLAP && stage == 1 && i == THREADS ? 0 : i;
            x[stage * VALUES + place] = 1 + (stage ? x[stage * VALUES - 1 - i] : 0);
            if (flaw != NO_BARRIER) {
#pragma omp barrier
            }
            if (me == 0) {
                if (flaw != NO_RELEASE) {
#pragma omp flush
                }
#pragma omp atomic
                ++*finished;
            }
        }
    }
    return download(x + (STAGES - 1) * VALUES) == STAGES;
}

static bool missed_barrier(double *x, int count)
{
#pragma omp target teams num_teams(1) thread_limit(THREADS) is_device_ptr(x)
#pragma omp parallel firstprivate(x, count)
    for (int i = omp_get_thread_num(); i < count; i += omp_get_num_threads()) {
        x[i] = 1;
#pragma omp barrier
        x[i] += 1;
    }
    return true;
}

static bool increment(double *x)
{
#pragma omp target teams distribute parallel for is_device_ptr(x)
    for (int i = 0; i < N; i++)
        x[i] += 1;
    return true;
}

static bool fill(double *x, int end, int period)
{
#pragma omp target teams distribute parallel for is_device_ptr(x) thread_limit(128)
    for (int i = 0; i < end; i++)
        x[i % period] = i;
    return true;
}

static bool run_case(double *x)
{
    static double on_host[N];
    const char *flaws[] = {"stages",     "overlap",    "no-wait", "no-acquire",
                           "no-release", "no-barrier", "endless"};
    for (mistake flaw = NONE; flaw <= ENDLESS; flaw++)
        if (is(flaws[flaw]))
            return stages(TASKS + 4, flaw);
    if (is("stages-in-one-team") || is("stages-in-few-teams") || is("stages-in-many-teams"))
        return stages(is("stages-in-one-team") ? 1 : is("stages-in-few-teams") ? 5 : 300, NONE);
    if (is("after-free"))
        omp_target_free(x, 0);
    return is("reduction")       ? reduction(x)
           : is("team")          ? team(x)
           : is("hints")         ? hints(x)
           : is("host-touch")    ? x[0] > 0
           : is("host-pointer")  ? fill(on_host, N, N)
           : is("out-of-bounds") ? fill(x, N + 1, N + 1)
           : is("barrier")       ? missed_barrier(x, 100)
           : is("uninitialised") ? increment(x)
           : is("race-in-team")  ? fill(x, 128, 64)
           : is("race-of-teams") ? fill(x, 256, 128)
                                 : fill(x, N, N);
}

int main(int count, char **words)
{
    chosen = count > 1 ? words[1] : "";
    double *x = omp_target_alloc(N * sizeof *x, 0);
    puts(run_case(x) ? "right" : "wrong");
    if (!is("leak"))
        omp_target_free(x, 0);
    return 0;
}
