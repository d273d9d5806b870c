#pragma once

#include <vector>

bool has_gpu();

// Returns side * side shades of grey, row by row: rings around the centre, a wavelength apart.
std::vector<unsigned char> draw_rings(int side, int wavelength);
