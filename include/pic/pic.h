/* All of libpic. api.md is its reference. */
#pragma once

#include "pic/columns.h"
#include "pic/dual.h"
#include "pic/poisson.h"
#include "pic/sim.h"
