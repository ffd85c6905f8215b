#include "fields/boxes.h"

static int largest_prime_factor(int number)
{
    for (int factor = 2; factor * factor <= number;) {
        if (number % factor == 0)
            number /= factor;
        else
            factor++;
    }
    return number;
}

static int box_count(const pic_boxes *boxes)
{
    return boxes->pieces[0] * boxes->pieces[1] * boxes->pieces[2];
}

pic_boxes pic_boxes_divide(const pic_grid *grid, const int max_cells[3], int ranks)
{
    pic_boxes boxes = {.grid = *grid, .ranks = ranks};
    for (int axis = 0; axis < 3; axis++)
        boxes.pieces[axis] = (grid->cells[axis] - 1) / max_cells[axis] + 1;

    /* Cut the widest axis by one prime factor at a time, until each rank has a box. */
    for (int wanted = (ranks - 1) / box_count(&boxes) + 1; wanted > 1;) {
        int widest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (grid->cells[axis] / boxes.pieces[axis] > grid->cells[widest] / boxes.pieces[widest])
                widest = axis;
        const int factor = largest_prime_factor(wanted);
        boxes.pieces[widest] =
            (int)pic_min((int64_t)boxes.pieces[widest] * factor, grid->cells[widest]);
        wanted /= factor;
    }
    /* An axis with too few cells for its factor leaves the rest to the others. */
    for (int axis = 0; axis < grid->dims && box_count(&boxes) < ranks; axis++) {
        const int across = boxes.pieces[(axis + 1) % 3] * boxes.pieces[(axis + 2) % 3];
        boxes.pieces[axis] = (int)pic_min((ranks - 1) / across + 1, grid->cells[axis]);
    }
    boxes.count = box_count(&boxes);
    return boxes;
}
