#include "particles/thread_windows.h"

#include <omp.h>
#include <stdlib.h>

void pic_windows_free(pic_thread_windows *windows)
{
    for (int k = 0; k < windows->capacity; k++)
        free(windows->each[k].counts);
    free(windows->each);
    *windows = (pic_thread_windows){0};
}

const pic_thread_window *pic_open_window(pic_thread_windows *windows, pic_thread_window wanted)
{
    if (windows->count == windows->capacity) {
        pic_thread_window *more = realloc(windows->each, (windows->capacity + 1) * sizeof *more);
        if (!more)
            return NULL;
        windows->each = more;
        more[windows->capacity++] = (pic_thread_window){0};
    }
    pic_thread_window *w = &windows->each[windows->count];
    const int64_t nodes = wanted.end - wanted.begin;
    if (nodes > w->capacity) {
        free(w->counts);
        w->counts = pic_device_alloc(&(pic_device){.is_host = true}, nodes, sizeof(uint64_t),
                                     &(pic_error){0});
        w->capacity = w->counts ? nodes : 0;
    }
    if (!w->counts)
        return NULL;
    memset(w->counts, 0, nodes * sizeof *w->counts);
    *w = (pic_thread_window){wanted.multifab, wanted.begin, wanted.end, w->counts, w->capacity};
    windows->count++;
    return w;
}

void pic_add_windows(const pic_thread_windows *windows, int64_t from, int64_t to)
{
    for (int k = 0; k < windows->count; k++) {
        const pic_thread_window w = windows->each[k];
        const int64_t end = pic_min(to, w.end);
#pragma omp simd
        for (int64_t node = pic_max(from, w.begin); node < end; node++)
            w.multifab[node] += w.counts[node - w.begin];
    }
}

/* The first part adds to the multifab itself. The others' windows together hold no more nodes than
 * the particles have shares. */
pic_status pic_deposit_by_threads(pic_window_filler *fill, const void *work, int64_t count,
                                  const pic_multifab *counts, pic_error *err)
{
    const pic_thread_window all = {counts->counts, .end = counts->layout->shape.nodes};
    const int64_t shares = count << counts->layout->shape.boxes.grid.dims;
    const int threads = omp_get_max_threads();
    const int64_t parts =
        pic_min(pic_min(threads, count / 4096 + 1), shares / pic_max(all.end, 1) + 1);
    pic_thread_windows *own = pic_alloc(parts, sizeof *own, err);
    if (!own)
        return err->status;
#pragma omp parallel if (parts > 1)
    {
#pragma omp for schedule(static)
        for (int64_t k = 0; k < parts; k++)
            if (k == 0 || pic_open_window(&own[k], all))
                fill(work, count * k / parts, count * (k + 1) / parts,
                     k ? own[k].each->counts : all.multifab);
#pragma omp for schedule(static)
        for (int t = 0; t < threads; t++)
            for (int64_t k = 1; k < parts; k++)
                pic_add_windows(&own[k], all.end * t / threads, all.end * (t + 1) / threads);
    }
    for (int64_t k = 1; k < parts; k++) {
        if (own[k].count == 0)
            pic_fail(err, PIC_ERR_MEMORY, "out of host memory for the threads' deposits");
        pic_windows_free(&own[k]);
    }
    free(own);
    return err->status;
}
