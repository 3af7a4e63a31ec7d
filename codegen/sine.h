// Sine and cosine for generated code, which spends much of a mechanism's time in them.
#pragma once

namespace assur::codegen {

// Writes the sine, then the cosine. Each is within three units in the last place.
void sine_and_cosine(double angle, double* pair);
double sine(double angle);
double cosine(double angle);

}  // namespace assur::codegen
