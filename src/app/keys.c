#include "app/keys.h"

#include <string.h>

// clang-format off
const pic_key pic_keys[] = {
    {"const.NAME", PIC_KEY_NUMBER,
     .meaning = "A constant for use in any expression."},
    {"seed", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "1",
     .meaning = "Selects the random numbers. One seed gives one answer."},

    {"grid.cells", PIC_KEY_INTEGER, PIC_POSITIVE, .is_list = true,
     .meaning = "Cells along x, y and z, at least 2 each. One, two or three numbers set the dimension."},
    {"grid.size", PIC_KEY_NUMBER, PIC_POSITIVE, .is_list = true, .unit = "m",
     .meaning = "The grid's length along each axis."},
    {"grid.origin", PIC_KEY_NUMBER, .is_list = true, .unit = "m",
     .meaning = "The grid's low corner; 0 if left out."},
    {"grid.max_box", PIC_KEY_INTEGER, PIC_POSITIVE, .is_list = true,
     .meaning = "The most cells of a box: one number, or one for each axis. If left out, each rank has one box."},

    {"time.step", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "s",
     .meaning = "The time step."},
    {"time.steps", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .alternative = "end",
     .meaning = "The last step, counted from the start of the simulation."},
    {"time.end", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .alternative = "steps", .unit = "s",
     .meaning = "Runs to the first step at or after this time."},

    {"boundary.AXIS", PIC_KEY_CHOICE, .choices = "walls periodic", .fallback = "walls",
     .meaning = "What ends the axis x, y or z."},
    {"boundary.WALL.potential", PIC_KEY_FORMULA, .alternative = "normal_field", .fallback = "0", .unit = "V",
     .meaning = "The potential of x_lo, x_hi, y_lo and so on. May depend on t and position."},
    {"boundary.WALL.normal_field", PIC_KEY_FORMULA, .alternative = "potential", .unit = "V/m",
     .meaning = "The field through the wall, positive outward. May depend on t and position."},
    {"boundary.WALL.particles", PIC_KEY_CHOICE, .choices = "absorb reflect", .fallback = "absorb",
     .meaning = "What the wall does to particles. Reflection is specular."},
    {"boundary.WALL.particles.NAME", PIC_KEY_CHOICE, .choices = "absorb reflect",
     .meaning = "The same, for one species."},

    {"external.E", PIC_KEY_FORMULA, .is_list = true, .unit = "V/m",
     .meaning = "Three components, added to the plasma's own field. May depend on position."},
    {"external.B", PIC_KEY_FORMULA, .is_list = true, .unit = "T",
     .meaning = "Three components of the magnetic field. May depend on position."},

    {"solver.type", PIC_KEY_CHOICE, .choices = "auto hypre direct none", .fallback = "auto",
     .meaning = "The Poisson solver. auto takes direct where each rank can solve the whole grid; none leaves only the external fields."},
    {"solver.tolerance", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "1e-6",
     .meaning = "The largest relative residual. The direct solver is exact to round-off."},
    {"solver.every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Solves on every Nth step, and holds the field in between."},

    {"gas.NAME.density", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .alternative = "pressure", .unit = "m^-3",
     .meaning = "The gas's number density."},
    {"gas.NAME.pressure", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .alternative = "density", .unit = "Pa",
     .meaning = "Its pressure, as an ideal gas."},
    {"gas.NAME.temperature", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .fallback = "300", .unit = "K",
     .meaning = "Its temperature."},
    {"gas.NAME.mass", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass_amu", .unit = "kg",
     .meaning = "The mass of a molecule."},
    {"gas.NAME.mass_amu", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass", .unit = "amu",
     .meaning = "The mass of a molecule."},
    {"gas.NAME.lxcat", PIC_KEY_INPUT_PATH, .is_list = true,
     .meaning = "LXCat files. Their processes for this gas apply to electrons, and to the gas's own ion."},
    {"gas.NAME.target", PIC_KEY_TEXT,
     .meaning = "What the LXCat files call the gas, if not NAME."},

    {"species.NAME.type", PIC_KEY_CHOICE, .choices = "electron", .alternative = "ion_of",
     .meaning = "Gives it the electron's mass and charge."},
    {"species.NAME.ion_of", PIC_KEY_NAME, .alternative = "type",
     .meaning = "Makes it the singly charged ion of this gas, with the gas's mass unless one is given."},
    {"species.NAME.mass", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass_amu", .unit = "kg",
     .meaning = "The mass of a particle."},
    {"species.NAME.mass_amu", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass", .unit = "amu",
     .meaning = "The mass of a particle."},
    {"species.NAME.charge_e", PIC_KEY_NUMBER, .unit = "e",
     .meaning = "The charge of a particle, with its sign."},
    {"species.NAME.density", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .unit = "m^-3",
     .meaning = "The initial density. May depend on position. A product of collisions needs none."},
    {"species.NAME.temperature", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "temperature_eV", .fallback = "0", .unit = "K",
     .meaning = "The initial temperature. May depend on position."},
    {"species.NAME.temperature_eV", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "temperature", .unit = "eV",
     .meaning = "The initial temperature. May depend on position."},
    {"species.NAME.drift", PIC_KEY_FORMULA, .is_list = true, .unit = "m/s",
     .meaning = "Three components of the initial mean velocity. May depend on position."},
    {"species.NAME.particles_per_cell", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "weight",
     .meaning = "Macroparticles, on average over all cells."},
    {"species.NAME.weight", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "particles_per_cell",
     .meaning = "Real particles in a macroparticle: per m^2 in 1D, and per m in 2D."},
    {"species.NAME.loading", PIC_KEY_CHOICE, .choices = "random lattice", .fallback = "random",
     .meaning = "Random positions and equal weights; or a regular lattice, with weights that follow the density."},
    {"species.NAME.push_every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Moves and collides it on every Nth step, in the field averaged over those steps."},
    {"species.NAME.frozen", PIC_KEY_FLAG, .fallback = "false",
     .meaning = "A frozen species has charge, but never moves or collides."},

    {"process.NAME.type", PIC_KEY_CHOICE, .choices = "elastic backscatter excitation ionization attachment",
     .meaning = "The kind of collision."},
    {"process.NAME.species", PIC_KEY_NAME,
     .meaning = "The species that collides."},
    {"process.NAME.gas", PIC_KEY_NAME,
     .meaning = "The gas that it collides with."},
    {"process.NAME.threshold_eV", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .unit = "eV",
     .meaning = "The energy that excitation or ionization takes, or below which attachment stops."},
    {"process.NAME.products", PIC_KEY_NAME, .is_list = true,
     .meaning = "The ion that attachment makes; or the ion and the electron that ionization makes, by default the gas's ion and the colliding electrons."},
    {"process.NAME.table", PIC_KEY_INPUT_PATH, .alternative = "cross_section",
     .meaning = "A text file: centre-of-mass energy in eV, then cross sections in m^2."},
    {"process.NAME.column", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "2",
     .meaning = "The table's column, counted from 1."},
    {"process.NAME.cross_section", PIC_KEY_FORMULA, .alternative = "table", .unit = "m^2",
     .meaning = "A formula of the centre-of-mass energy E, in eV."},
    {"process.NAME.scale", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .fallback = "1",
     .meaning = "Multiplies the cross section."},

    {"collisions.sampling", PIC_KEY_CHOICE, .choices = "linear exponential", .fallback = "linear",
     .meaning = "linear gives the true mean rate. exponential is the textbook null-collision method, whose rates are lower by about nu_max dt/2."},

    {"particles.gather", PIC_KEY_CHOICE, .choices = "momentum energy", .fallback = "momentum",
     .meaning = "What the gather conserves. energy allows cells wider than the Debye length."},
    {"particles.tile_cells", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Speed only: a tile's width, a power of two. If left out, 2048 in 1D, 32 in 2D and 8 in 3D, which are also the largest."},
    {"particles.sort_every", PIC_KEY_INTEGER, PIC_POSITIVE, .unit = "steps",
     .meaning = "Speed only: sorts by tile at this interval. If left out, it sorts when that pays."},
    {"particles.deposit", PIC_KEY_CHOICE, .choices = "tile32 tile64 direct", .fallback = "tile32",
     .meaning = "Speed only, on a device: a team adds to its tile with 32-bit or 64-bit atomics, or straight to the grid."},
    {"particles.team_size", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Speed only, on a device: threads in a team, at most 1024. If left out, 256 on a GPU."},

    {"output.dir", PIC_KEY_TEXT,
     .meaning = "The output folder. If left out, output/ and the deck's name."},
    {"output.overwrite", PIC_KEY_FLAG, .fallback = "false",
     .meaning = "Lets a new run delete the checkpoints that another left in the folder."},
    {"output.history_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "100", .unit = "steps",
     .meaning = "Between rows of history.csv, which always has step 0 and the last step."},
    {"output.fields_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .unit = "steps",
     .meaning = "Between snapshots of the meshes; the last step has one too. If left out, only the last step; 0 for none."},
    {"output.particles_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "0", .unit = "steps",
     .meaning = "Between snapshots that include the particles; the last step has one too. 0 for none."},
    {"output.average_from", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .unit = "step",
     .meaning = "Averages the meshes over every step from this one to the last, both included."},

    {"checkpoint.every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "0", .unit = "steps",
     .meaning = "Between checkpoints; the last step has one too. 0 for none."},
    {0},
};
// clang-format on

void pic_print_keys(FILE *file)
{
    fputs(
        "# The deck's keys\n\n"
        "This is the output of `pic --keys`. NAME is a name of your choice. docs/deck.md gives the "
        "syntax.\n\n"
        "| Key | Unit | Default | Meaning |\n|---|---|---|---|\n",
        file);
    for (const pic_key *key = pic_keys; key->pattern; key++) {
        fprintf(file, "| `%s` | %s | %s | %s", key->pattern, key->unit ? key->unit : "",
                key->fallback ? key->fallback : "", key->meaning);
        if (key->choices) {
            fputs(" One of: ", file);
            for (const char *letter = key->choices; *letter; letter++)
                fputs(*letter == ' ' ? ", " : (char[2]){*letter}, file);
            fputc('.', file);
        }
        if (key->alternative)
            fprintf(file, " Replaces `.%s`.", key->alternative);
        fputs(" |\n", file);
    }
}
