/* Collisions between particles. */
#include "app/case.h"

void pic_read_pair_process(pic_case *c, pic_process *process, const char *name)
{
    (void)process;
    pic_deck_fail(c->deck, PIC_KEY("process.%s.type", name), "is not available");
}
