#include "input/keys.h"

#include "collisions/gases.h"
#include "particles/response.h"
#include "pic/choices.h"

static pic_choice collision_kind(int k)
{
    return k < PIC_KIND_COUNT ? (pic_choice){pic_kinds[k].word, k} : (pic_choice){0};
}

// clang-format off
static const pic_choice actions[] = {{"absorb", PIC_ABSORB}, {"reflect", PIC_REFLECT}, {"diffuse", PIC_DIFFUSE}, {0}};
static const pic_choice angles[] = {{"isotropic", PIC_ANGLES_ISOTROPIC}, {"screened_coulomb", PIC_ANGLES_SCREENED_COULOMB}, {0}};

/* Rows that walls share with electrodes, and both with dielectrics. */
#define CIRCUIT_KEYS(prefix) \
    {prefix ".floating", PIC_KEY_FLAG, \
     .meaning = "Connects it to nothing, so that its potential follows from its charge."}, \
    {prefix ".current", PIC_KEY_FORMULA, .alternative = "potential", .unit = "A", \
     .meaning = "Drives this current into it. May depend on t."}, \
    {prefix ".resistance", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .unit = "ohm", \
     .meaning = "In series between it and its source."}, \
    {prefix ".inductance", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .unit = "H", \
     .meaning = "In series likewise."}, \
    {prefix ".capacitance", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "F", \
     .meaning = "In series likewise: a blocking capacitor, which starts empty."}, \
    {prefix ".initial_charge", PIC_KEY_NUMBER, .unit = "C", \
     .meaning = "Its charge before any has flowed, if it floats or has a circuit: per m^2 in 1D, and per m in Cartesian 2D."}

#define SURFACE_KEYS(prefix) \
    {prefix ".particles", PIC_KEY_CHOICE, .choices = actions, .fallback = "absorb", \
     .meaning = "What it does to particles. reflect is specular, and diffuse follows the cosine law."}, \
    {prefix ".particles.NAME", PIC_KEY_CHOICE, .choices = actions, \
     .meaning = "The same, for one species."}, \
    {prefix ".reflectivity.NAME", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, \
     .meaning = "The share of a species that it reflects; it absorbs the rest. If left out, 1."}, \
    {prefix ".temperature", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "K", \
     .meaning = "Of diffusely reflected particles. If left out, they keep their speed."}, \
    {prefix ".yield.NAME", PIC_KEY_FORMULA, \
     .meaning = "Secondaries for each particle of a species that it absorbs. May depend on that particle's energy E, in eV."}, \
    {prefix ".secondary", PIC_KEY_NAME, \
     .meaning = "Their species. If left out, the only electrons."}, \
    {prefix ".secondary_temperature_eV", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .fallback = "2", .unit = "eV", \
     .meaning = "Their temperature; their mean energy is twice this."}

const pic_key pic_keys[] = {
    {"const.NAME", PIC_KEY_NUMBER,
     .meaning = "A constant for use in any expression."},
    {"seed", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "1",
     .meaning = "Selects the random numbers. One seed gives one answer."},

    {"data.dir", PIC_KEY_INPUT_PATH,
     .meaning = "The folder of data files that are named without a folder, and are not beside the deck."},
    {"data.source", PIC_KEY_TEXT,
     .meaning = "Where to get those files. The message about a missing one repeats it."},

    {"table.NAME.file", PIC_KEY_INPUT_PATH,
     .meaning = "Makes NAME a function for any formula, from a text file of columns. It holds its first and last values."},
    {"table.NAME.column", PIC_KEY_TEXT,
     .meaning = "The column of its values: a number, counted from 1, or a heading. If left out, the one after the argument's."},
    {"table.NAME.argument_column", PIC_KEY_TEXT, .alternative = "argument_step",
     .meaning = "The column of its argument, likewise. If left out, the first, unless the file shows otherwise."},
    {"table.NAME.argument_step", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "argument_column",
     .meaning = "For a file with no such column: the argument's step from row to row. The first row is at 0."},
    {"table.NAME.scale", PIC_KEY_NUMBER, .fallback = "1",
     .meaning = "Multiplies the values."},
    {"table.NAME.argument_scale", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "1",
     .meaning = "Multiplies the argument: 1e-9 for times in ns."},
    {"table.NAME.period", PIC_KEY_NUMBER, PIC_POSITIVE,
     .meaning = "Repeats the function with this period, from its first row on."},

    {"grid.geometry", PIC_KEY_CHOICE, .fallback = "cartesian",
     .choices = PIC_CHOICES({"cartesian", PIC_GRID_CARTESIAN}, {"cylindrical", PIC_GRID_CYLINDRICAL}),
     .meaning = "A cylindrical grid has the axes r and z, and vectors in the order r, theta, z."},
    {"grid.transverse_size", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "m^2 or m",
     .meaning = "For circuits: the area in 1D, or the depth in Cartesian 2D."},
    {"grid.cells", PIC_KEY_INTEGER, PIC_POSITIVE, .is_list = true,
     .meaning = "Cells along x, y and z, at least 2 each. One, two or three numbers set the dimension."},
    {"grid.size", PIC_KEY_NUMBER, PIC_POSITIVE, .is_list = true, .unit = "m",
     .meaning = "The grid's length along each axis."},
    {"grid.origin", PIC_KEY_NUMBER, .is_list = true, .unit = "m",
     .meaning = "The grid's low corner; 0 if left out."},
    {"grid.max_box", PIC_KEY_INTEGER, PIC_POSITIVE, .is_list = true,
     .meaning = "The most cells of a box: one number, or one for each axis. If left out, each rank has one box, until balancing cuts them finer."},

    {"time.step", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "s",
     .meaning = "The time step."},
    {"time.steps", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .alternative = "end",
     .meaning = "The last step, counted from the start of the simulation."},
    {"time.end", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .alternative = "steps", .unit = "s",
     .meaning = "Runs to the first step at or after this time."},
    {"time.wall_limit", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "s",
     .meaning = "Stops with a checkpoint and the exit status 75 after this much wall-clock time. Leave room for two steps and the checkpoint."},

    {"boundary.AXIS", PIC_KEY_CHOICE, .fallback = "walls",
     .choices = PIC_CHOICES({"walls", PIC_AXIS_WALLS}, {"periodic", PIC_AXIS_PERIODIC}),
     .meaning = "What ends the axis x, y, z or r."},
    {"boundary.WALL.potential", PIC_KEY_FORMULA, .alternative = "normal_field", .fallback = "0", .unit = "V",
     .meaning = "The potential of x_lo, x_hi, y_lo, r_hi and so on, or that of the source behind its circuit. May depend on t, and without a circuit on position."},
    {"boundary.WALL.normal_field", PIC_KEY_FORMULA, .alternative = "potential", .unit = "V/m",
     .meaning = "The field through the wall, positive outward. May depend on t and position."},
    {"boundary.WALL.potential_at", PIC_KEY_NUMBER, .unit = "m",
     .meaning = "Adjusts the wall's potential, so that .potential is the mean over the parallel plane at this coordinate."},
    CIRCUIT_KEYS("boundary.WALL"),
    SURFACE_KEYS("boundary.WALL"),

    {"electrode.NAME.inside", PIC_KEY_FORMULA,
     .meaning = "A condition on the position that gives its shape."},
    {"electrode.NAME.potential", PIC_KEY_FORMULA, .alternative = "current", .fallback = "0", .unit = "V",
     .meaning = "Its potential, or that of the source behind its circuit. May depend on t."},
    CIRCUIT_KEYS("electrode.NAME"),
    SURFACE_KEYS("electrode.NAME"),

    {"dielectric.NAME.inside", PIC_KEY_FORMULA,
     .meaning = "A condition on the position that gives its shape. An electrode overrides it."},
    {"dielectric.NAME.permittivity", PIC_KEY_NUMBER, PIC_POSITIVE,
     .meaning = "Relative to vacuum."},
    {"dielectric.NAME.surface_charge", PIC_KEY_FORMULA, .unit = "C/m^2",
     .meaning = "On its open surface at the start. May depend on position."},
    SURFACE_KEYS("dielectric.NAME"),

    {"source.NAME.species", PIC_KEY_NAME, .is_list = true,
     .meaning = "What it makes. A volume makes one of each of up to 4 species, at one place."},
    {"source.NAME.surface", PIC_KEY_NAME,
     .meaning = "The wall, electrode or dielectric that emits. If left out, the source is a volume."},
    {"source.NAME.current_density", PIC_KEY_FORMULA, .alternative = "flux", .unit = "A/m^2",
     .meaning = "The magnitude of a surface's emission. May depend on position or on t."},
    {"source.NAME.flux", PIC_KEY_FORMULA, .alternative = "current_density", .unit = "m^-2 s^-1",
     .meaning = "The same in particles."},
    {"source.NAME.rate", PIC_KEY_FORMULA, .unit = "m^-3 s^-1",
     .meaning = "A volume's births of each species. May depend on position or on t."},
    {"source.NAME.modulation", PIC_KEY_FORMULA,
     .meaning = "A formula of t that multiplies any of these."},
    {"source.NAME.follows", PIC_KEY_NAME,
     .meaning = "Gives back the net charge that this surface collects. The rate or current density then gives only the shape."},
    {"source.NAME.temperature", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .is_list = true, .alternative = "temperature_eV", .fallback = "0", .unit = "K",
     .meaning = "One number, or one for each species. A surface emits the flux of this Maxwellian."},
    {"source.NAME.temperature_eV", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .is_list = true, .alternative = "temperature", .unit = "eV",
     .meaning = "The same."},
    {"source.NAME.drift", PIC_KEY_NUMBER, .is_list = true, .unit = "m/s",
     .meaning = "Three components of the Maxwellian's velocity. Only the parts of a surface that it does not point into emit."},
    {"source.NAME.energy_eV", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .unit = "eV",
     .meaning = "Adds a drift of this energy along the surface's normal."},
    {"source.NAME.weight", PIC_KEY_NUMBER, PIC_POSITIVE,
     .meaning = "Real particles in a macroparticle. If left out, the weight that its species is loaded with."},

    {"external.E", PIC_KEY_FORMULA, .is_list = true, .unit = "V/m",
     .meaning = "Three components, added to the plasma's own field. May depend on position."},
    {"external.B", PIC_KEY_FORMULA, .is_list = true, .alternative = "B_table", .unit = "T",
     .meaning = "Three components of the magnetic field. May depend on position."},
    {"external.B_table", PIC_KEY_INPUT_PATH, .alternative = "B",
     .meaning = "A text file with a row for each point of a regular grid: its coordinates, and the three components, or in 2D the two in the plane."},
    {"external.B_table_columns", PIC_KEY_TEXT, .is_list = true,
     .meaning = "That file's columns, by number or heading: the coordinates and then the components, with 0 for a component that is zero. If left out, the headings choose, or else the columns are in this order."},
    {"external.B_table_length", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "m",
     .meaning = "Its unit of length. If left out, the unit that its header names, or else 1."},
    {"external.B_table_field", PIC_KEY_NUMBER, .unit = "T",
     .meaning = "Its unit of field: 1e-4 for gauss. If left out, the unit that its headings name, or else 1."},

    {"solver.type", PIC_KEY_CHOICE, .fallback = "auto",
     .choices = PIC_CHOICES({"auto", PIC_SOLVER_AUTO}, {"hypre", PIC_SOLVER_HYPRE}, {"direct", PIC_SOLVER_DIRECT}, {"none", PIC_SOLVER_NONE}),
     .meaning = "The Poisson solver. auto takes direct for a plain Cartesian box that each rank can solve whole; none leaves only the external fields."},
    {"solver.tolerance", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "1e-6",
     .meaning = "The largest relative residual. The direct solver is exact to round-off."},
    {"solver.max_iterations", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "800",
     .meaning = "The run fails if HYPRE needs more iterations than this in one solve."},
    {"solver.every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Solves on every Nth step, and holds the field in between. N steps together must resolve the plasma period and the drive."},

    {"gas.NAME.density", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "pressure", .unit = "m^-3",
     .meaning = "The gas's number density. May depend on position."},
    {"gas.NAME.pressure", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "density", .unit = "Pa",
     .meaning = "Its pressure, as an ideal gas. May depend on position."},
    {"gas.NAME.temperature", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .fallback = "300", .unit = "K",
     .meaning = "Its temperature. May depend on position."},
    {"gas.NAME.mass", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass_amu", .unit = "kg",
     .meaning = "The mass of a molecule."},
    {"gas.NAME.mass_amu", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass", .unit = "amu",
     .meaning = "The mass of a molecule."},
    {"gas.NAME.lxcat", PIC_KEY_INPUT_PATH, .is_list = true,
     .meaning = "LXCat files. Their processes for this gas apply to electrons, and to the ions that they name."},
    {"gas.NAME.target", PIC_KEY_TEXT,
     .meaning = "What the LXCat files call the gas, if not NAME."},
    {"gas.NAME.database", PIC_KEY_TEXT, .is_list = true,
     .meaning = "Which set to take, where the files have several for this gas: part of a database's name or of a file's, or the set's number. A second item may choose the ions' set."},
    {"gas.NAME.skip", PIC_KEY_TEXT, .is_list = true,
     .meaning = "LXCat blocks to leave out, each by its reaction or by the FILE:LINE that --check prints."},
    {"gas.NAME.three_body_density", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "m^-3",
     .meaning = "The density of this gas for which its LXCat three-body cross sections are given. If left out, what the file states."},
    {"gas.NAME.screening_eV", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "3.4014", .unit = "eV",
     .meaning = "The energy above which screened Coulomb scattering turns forward. The default is an eighth of a hartree."},
    {"gas.NAME.opal_eV", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "eV",
     .meaning = "The width of Opal's spectrum of freed electrons. If left out, each ionization's threshold."},

    {"species.NAME.type", PIC_KEY_CHOICE, .choices = PIC_CHOICES({"electron", PIC_TYPE_ELECTRON}), .alternative = "ion_of",
     .meaning = "Gives it the electron's mass and charge."},
    {"species.NAME.ion_of", PIC_KEY_NAME, .alternative = "type",
     .meaning = "Makes it the singly charged ion of this gas, with the gas's mass unless one is given."},
    {"species.NAME.anion_of", PIC_KEY_NAME,
     .meaning = "Makes it the negative ion that attachment to this gas forms, with the gas's mass unless one is given."},
    {"species.NAME.lxcat_name", PIC_KEY_TEXT,
     .meaning = "What LXCat files call this ion, such as O^- or Xe^+: it takes their blocks for that ion, and is that product of their reactions."},
    {"species.NAME.mass", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass_amu", .unit = "kg",
     .meaning = "The mass of a particle."},
    {"species.NAME.mass_amu", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "mass", .unit = "amu",
     .meaning = "The mass of a particle."},
    {"species.NAME.charge_e", PIC_KEY_NUMBER, .unit = "e",
     .meaning = "The charge of a particle, with its sign."},
    {"species.NAME.density", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .unit = "m^-3",
     .meaning = "The initial density. May depend on position. A product of collisions or of a source needs none."},
    {"species.NAME.temperature", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "temperature_eV", .fallback = "0", .unit = "K",
     .meaning = "The initial temperature. May depend on position."},
    {"species.NAME.temperature_eV", PIC_KEY_FORMULA, PIC_NOT_NEGATIVE, .alternative = "temperature", .unit = "eV",
     .meaning = "The initial temperature. May depend on position."},
    {"species.NAME.drift", PIC_KEY_FORMULA, .is_list = true, .unit = "m/s",
     .meaning = "Three components of the initial mean velocity. May depend on position."},
    {"species.NAME.particles_per_cell", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "weight",
     .meaning = "Macroparticles, on average over all cells."},
    {"species.NAME.weight", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "particles_per_cell",
     .meaning = "Real particles in a macroparticle: per m^2 in 1D, and per m in Cartesian 2D."},
    {"species.NAME.loading", PIC_KEY_CHOICE, .fallback = "random",
     .choices = PIC_CHOICES({"random", PIC_LOAD_RANDOM}, {"lattice", PIC_LOAD_LATTICE}),
     .meaning = "Random positions and equal weights; or a regular lattice, with weights that follow the density."},
    {"species.NAME.push_every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Moves and collides it on every Nth step, in the field averaged over those steps."},
    {"species.NAME.frozen", PIC_KEY_FLAG, .fallback = "false",
     .meaning = "A frozen species has charge, but never moves or collides."},
    {"species.NAME.target_per_cell", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Merges and splits macroparticles toward this many in each occupied cell; at least 6."},
    {"species.NAME.resample_every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "20", .unit = "steps",
     .meaning = "Between rounds of merging and splitting."},
    {"species.NAME.least_weight", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "1",
     .meaning = "Splitting makes no macroparticle lighter than this. A large value leaves only merging. With solver.type = none the default is 1e-200."},

    {"process.NAME.type", PIC_KEY_CHOICE, .choice_at = collision_kind,
     .meaning = "The kind of collision."},
    {"process.NAME.species", PIC_KEY_NAME,
     .meaning = "The species that collides."},
    {"process.NAME.gas", PIC_KEY_NAME,
     .meaning = "The gas that it collides with."},
    {"process.NAME.third_body", PIC_KEY_NAME,
     .meaning = "A gas whose density multiplies the cross section, which is then in m^5."},
    {"process.NAME.partner", PIC_KEY_NAME,
     .meaning = "The other species of recombination or Coulomb collisions, which have no gas."},
    {"process.NAME.threshold_eV", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .unit = "eV",
     .meaning = "The energy that excitation, ionization or charge exchange takes, or below which attachment stops."},
    {"process.NAME.products", PIC_KEY_NAME, .is_list = true,
     .meaning = "The ion that attachment or charge exchange makes, or the ion and the electron that ionization makes. If left out, the gas's ion or anion, and the colliding electrons."},
    {"process.NAME.table", PIC_KEY_INPUT_PATH, .alternative = "cross_section",
     .meaning = "A text file: centre-of-mass energy in eV, then cross sections in m^2."},
    {"process.NAME.column", PIC_KEY_TEXT,
     .meaning = "The table's column of cross sections: a number, counted from 1, or a heading. If left out, the second, unless the headings show otherwise."},
    {"process.NAME.argument_column", PIC_KEY_TEXT, .alternative = "argument_step",
     .meaning = "Its column of energies, likewise. If left out, the first, unless the headings show otherwise."},
    {"process.NAME.argument_step", PIC_KEY_NUMBER, PIC_POSITIVE, .alternative = "argument_column", .unit = "eV",
     .meaning = "For a table with no such column: the energy's step from row to row. The first row is at 0."},
    {"process.NAME.cross_section", PIC_KEY_FORMULA, .alternative = "table", .unit = "m^2",
     .meaning = "A formula of the centre-of-mass energy E, in eV."},
    {"process.NAME.scale", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .fallback = "1",
     .meaning = "Multiplies the cross section. If left out, a unit in its column's heading, such as cm^2, takes its place."},
    {"process.NAME.rate_coefficient", PIC_KEY_FORMULA, .unit = "m^3/s",
     .meaning = "For recombination, in place of a cross section: sigma times the relative speed, as a number or a formula of E."},
    {"process.NAME.coulomb_log", PIC_KEY_NUMBER, PIC_POSITIVE,
     .meaning = "The Coulomb logarithm. If left out, it follows from the plasma in each cell."},
    {"process.NAME.every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Applies recombination or Coulomb collisions on every Nth step, over N steps."},
    {"process.NAME.scattering", PIC_KEY_CHOICE, .choices = angles,
     .meaning = "The angles of this elastic collision, excitation or ionization, whatever the collisions.* keys say."},

    {"tracer.NAME.density", PIC_KEY_FORMULA, .unit = "m^-3",
     .meaning = "A passive field's density at the start. May depend on position. If left out, 0."},
    {"tracer.NAME.species", PIC_KEY_NAME,
     .meaning = "Whose particles release it."},
    {"tracer.NAME.release", PIC_KEY_FORMULA, .unit = "1/s",
     .meaning = "From each of them. May depend on the particle's energy E, in eV."},
    {"tracer.NAME.every", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "1", .unit = "steps",
     .meaning = "Between releases, each for that whole time."},
    {"tracer.NAME.method", PIC_KEY_CHOICE, .fallback = "auto",
     .choices = PIC_CHOICES({"auto", PIC_SCATTER_AUTO}, {"direct", PIC_SCATTER_DIRECT}, {"tiles", PIC_SCATTER_TILES}, {"inverted", PIC_SCATTER_INVERTED}),
     .meaning = "Speed only: how the release is summed onto the nodes."},
    {"tracer.NAME.process", PIC_KEY_TEXT, .is_list = true,
     .meaning = "The processes whose events feed it, by the names that --check lists."},
    {"tracer.NAME.yield", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .is_list = true, .fallback = "1",
     .meaning = "From each event: one number, or one for each process."},
    {"tracer.NAME.lifetime", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "s",
     .meaning = "Of its exponential decay. If left out, it does not decay."},
    {"tracer.NAME.diffusion", PIC_KEY_NUMBER, PIC_NOT_NEGATIVE, .fallback = "0", .unit = "m^2/s",
     .meaning = "Its diffusion coefficient."},
    {"tracer.NAME.reflected_by", PIC_KEY_NAME, .is_list = true,
     .meaning = "The walls that it cannot diffuse into. Other walls and all solids absorb it."},

    {"collisions.sampling", PIC_KEY_CHOICE, .fallback = "linear",
     .choices = PIC_CHOICES({"linear", PIC_SAMPLING_LINEAR}, {"exponential", PIC_SAMPLING_EXPONENTIAL}),
     .meaning = "linear gives the true mean rate. exponential is the textbook null-collision method, whose rates are lower by about nu_max dt/2."},
    {"collisions.scattering", PIC_KEY_CHOICE, .choices = angles, .fallback = "isotropic",
     .meaning = "The angles of electrons' elastic collisions. The cross section is that of momentum transfer in both."},
    {"collisions.inelastic_scattering", PIC_KEY_CHOICE, .choices = angles, .fallback = "isotropic",
     .meaning = "The angles of electrons after excitation and ionization. Runaway electrons need screened_coulomb."},
    {"collisions.sharing", PIC_KEY_CHOICE, .fallback = "equal",
     .choices = PIC_CHOICES({"equal", PIC_SHARING_EQUAL}, {"opal", PIC_SHARING_OPAL}),
     .meaning = "How two electrons share the energy that is left after ionization."},

    {"particles.relativistic", PIC_KEY_FLAG, .fallback = "false",
     .meaning = "Makes the push and the collisions of all species relativistic."},
    {"particles.gather", PIC_KEY_CHOICE, .fallback = "momentum",
     .choices = PIC_CHOICES({"momentum", PIC_GATHER_MOMENTUM}, {"energy", PIC_GATHER_ENERGY}),
     .meaning = "What the gather conserves. energy avoids grid heating in cells wider than the Debye length, but the cells must still resolve the sheaths: where they do not, it can be far worse than momentum."},
    {"particles.tile_cells", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Speed only: a tile's width, a power of two. If left out, 2048 in 1D, 32 in 2D and 8 in 3D, which are also the largest. A GPU takes at most 512 in 1D."},
    {"particles.sort_every", PIC_KEY_INTEGER, PIC_POSITIVE, .unit = "steps",
     .meaning = "Speed only: sorts by tile at this interval. If left out, it sorts when that pays."},
    {"particles.deposit", PIC_KEY_CHOICE, .fallback = "tile32",
     .choices = PIC_CHOICES({"tile32", PIC_DEPOSIT_TILE32}, {"tile64", PIC_DEPOSIT_TILE64}, {"direct", PIC_DEPOSIT_DIRECT}),
     .meaning = "Speed only, on a device: a team adds to its tile with 32-bit or 64-bit atomics, or straight to the grid."},
    {"particles.team_size", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Speed only, on a device: threads in a team, at most 1024. If left out, 256 on a GPU."},

    {"parallel.share", PIC_KEY_CHOICE, .fallback = "auto",
     .choices = PIC_CHOICES({"auto", PIC_SHARE_AUTO}, {"boxes", PIC_SHARE_BOXES}, {"particles", PIC_SHARE_PARTICLES}),
     .meaning = "What the ranks share out. With particles, each holds the whole grid. auto takes that for the direct solver in 1D, with 100 or more particles_per_cell in all and no grid.max_box, pairs or merging."},
    {"parallel.balance_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "100", .unit = "steps",
     .meaning = "Speed only: between checks that the ranks have equal numbers of particles. 0 keeps even shares of the grid."},
    {"parallel.gpu_aware_mpi", PIC_KEY_CHOICE, .fallback = "auto",
     .choices = PIC_CHOICES({"auto", PIC_GPU_AWARE_AUTO}, {"true", PIC_GPU_AWARE_YES}, {"false", PIC_GPU_AWARE_NO}),
     .meaning = "Speed only, on a device: whether MPI is given device memory. auto asks Open MPI or Cray MPICH."},
    {"parallel.gpu_wait", PIC_KEY_CHOICE, .fallback = "spin",
     .choices = PIC_CHOICES({"spin", PIC_WAIT_SPIN}, {"sleep", PIC_WAIT_SLEEP}),
     .meaning = "Speed only, on an NVIDIA GPU: how a rank waits for it. spin is quicker, and sleep frees the rank's core."},

    {"output.dir", PIC_KEY_TEXT,
     .meaning = "The output folder. If left out, output/ and the deck's name."},
    {"output.overwrite", PIC_KEY_FLAG, .fallback = "false",
     .meaning = "Deletes the results and checkpoints that an earlier run left in the folder."},
    {"output.history_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "100", .unit = "steps",
     .meaning = "Between rows of history.csv, which always has step 0 and the last step."},
    {"output.fields_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .unit = "steps",
     .meaning = "Between snapshots of the meshes; the last step has one too. If left out, only the last step; 0 for none."},
    {"output.particles_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "0", .unit = "steps",
     .meaning = "Between snapshots that include the particles; the last step has one too. 0 for none."},
    {"output.average_from", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .unit = "step",
     .meaning = "Averages the meshes over every step from this one to the last, both included. Swarm coefficients are taken over the same steps, or over the run's second half."},
    {"output.meshes", PIC_KEY_NAME, .is_list = true, .fallback = "none",
     .meaning = "Meshes besides phi, E, rho and the densities: any of flux, current, temperature, power and rates, or all. power also gives the power balance."},
    {"output.period", PIC_KEY_NUMBER, PIC_POSITIVE, .unit = "s",
     .meaning = "Also resolves the averaged meshes, and the conductors' potentials and currents, over the phase of this period."},
    {"output.phase_bins", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "How many phases it has. If left out, 40, or one for each step if that is fewer."},
    {"output.sample_every", PIC_KEY_INTEGER, PIC_POSITIVE, .unit = "steps",
     .meaning = "Between the averaged samples of moments, phases and distributions in a region. If left out, 47, or the next prime that does not divide the period."},
    {"output.swarm_every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "25", .unit = "steps",
     .meaning = "Between samples of a swarm: a run with a gas and with solver.type = none. 0 for no swarm coefficients."},

    {"probe.NAME.position", PIC_KEY_NUMBER, .is_list = true, .unit = "m",
     .meaning = "A point at which the history records phi, E, rho and the densities."},

    {"distribution.NAME.species", PIC_KEY_NAME,
     .meaning = "Gathers this species' distribution of energy over the averaged steps."},
    {"distribution.NAME.inside", PIC_KEY_FORMULA,
     .meaning = "A condition on the position: takes only the cells at whose centres it holds. If left out, all."},
    {"distribution.NAME.surface", PIC_KEY_NAME,
     .meaning = "Takes the particles that this wall, electrode or dielectric absorbs, with their angles."},
    {"distribution.NAME.max_eV", PIC_KEY_NUMBER, PIC_POSITIVE, .fallback = "100", .unit = "eV",
     .meaning = "The top of its even bins, which start at 0."},
    {"distribution.NAME.bins", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "200",
     .meaning = "Of energy."},
    {"distribution.NAME.angle_bins", PIC_KEY_INTEGER, PIC_POSITIVE, .fallback = "45",
     .meaning = "Of the angle with the surface's normal, from 0 to 90 degrees."},

    {"column.NAME.of", PIC_KEY_TEXT,
     .meaning = "Makes the mesh column_NAME from the columns of this mesh, such as density_ions or E_x."},
    {"column.NAME.axis", PIC_KEY_CHOICE,
     .choices = PIC_CHOICES({"x", 'x'}, {"y", 'y'}, {"z", 'z'}, {"r", 'r'}),
     .meaning = "Along which the columns run."},
    {"column.NAME.operation", PIC_KEY_CHOICE, .fallback = "integral",
     .choices = PIC_CHOICES({"sum", PIC_ALONG_SUM}, {"integral", PIC_ALONG_INTEGRAL}, {"mean", PIC_ALONG_MEAN}, {"minimum", PIC_ALONG_MINIMUM}, {"maximum", PIC_ALONG_MAXIMUM}),
     .meaning = "A mean along r is weighted by area."},
    {"column.NAME.accumulate", PIC_KEY_CHOICE, .fallback = "no",
     .choices = PIC_CHOICES({"no", PIC_ACCUMULATE_NO}, {"forward", PIC_ACCUMULATE_FORWARD}, {"reverse", PIC_ACCUMULATE_REVERSE}),
     .meaning = "Gives each node the running result, in place of one result for each column."},
    {"column.NAME.initial", PIC_KEY_NUMBER,
     .meaning = "The value that each column starts from."},
    {"column.NAME.scale", PIC_KEY_NUMBER, .fallback = "1",
     .meaning = "Multiplies the result."},
    {"column.NAME.transform", PIC_KEY_CHOICE, .fallback = "none",
     .choices = PIC_CHOICES({"none", PIC_AS_IT_IS}, {"sqrt", PIC_SQUARE_ROOT}, {"exp", PIC_EXPONENTIAL}, {"log", PIC_LOGARITHM}),
     .meaning = "Is then applied to it."},
    {"column.NAME.where", PIC_KEY_FORMULA,
     .meaning = "A condition on the other coordinates. Columns where it fails are skipped, and give NaN."},

    {"sensitivity.parameters", PIC_KEY_NAME, .is_list = true,
     .meaning = "Up to 8 of the deck's constants. The run carries the derivatives with respect to each."},
    {"scan.const.NAME", PIC_KEY_NUMBER, .is_list = true,
     .meaning = "Runs the deck once for each of these values of the constant; with several constants, for each combination."},
    {"scan.seeds", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "Runs each case with this many seeds, from `seed` on, which gives error bars. If left out, 1."},
    {"scan.ranks", PIC_KEY_INTEGER, PIC_POSITIVE,
     .meaning = "The fewest ranks for one member, if it needs their memory. If left out, 1."},

    {"checkpoint.every", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "0", .unit = "steps",
     .meaning = "Between checkpoints; the last step has one too. 0 for none."},
    {"checkpoint.keep", PIC_KEY_INTEGER, PIC_NOT_NEGATIVE, .fallback = "3",
     .meaning = "How many of the newest checkpoints stay in the folder. 0 for all."},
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
        if (key->type == PIC_KEY_CHOICE) {
            for (int k = 0; pic_key_choice(key, k).word; k++)
                fprintf(file, "%s%s", k ? ", " : " One of: ", pic_key_choice(key, k).word);
            fputc('.', file);
        }
        if (key->alternative)
            fprintf(file, " Replaces `.%s`.", key->alternative);
        fputs(" |\n", file);
    }
}
