/* What the makers of cross sections share: a growing table, and text files taken by line. */
#pragma once

#include "collisions/cross_section.h"
#include "tables/text_file.h"

/** Adds a point to a table that started zeroed and has grown only through this call. */
pic_status pic_cross_section_append(pic_cross_section *table, double energy, double sigma,
                                    pic_error *err);
