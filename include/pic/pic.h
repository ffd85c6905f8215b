/* Includes all of libpic. The manual's page api.md explains how to use it. */
#pragma once

#include "pic/columns.h"
#include "pic/dual.h"
#include "pic/poisson.h"
#include "pic/sim.h"
