#include <vector>

#include "tensor.h"

void up_to_a_count(const float* in, float* out, int64_t numel) {
  int at = 0;
  for (int64_t i = 0; i < numel; ++i) out[at++] = in[i];  // loop-counter
}
void up_to_an_int(const float* in, float* out, int numel) {
  int at = 0;
  for (int i = 0; i < numel; ++i) out[at++] = in[i];
}
void over_a_vector(const std::vector<char>& in, char* out) {
  int at = 0;
  for (char c : in) out[at++] = c;  // loop-counter
}
void over_the_operands(const std::vector<Tensor>& in, int64_t* out) {
  int at = 0;
  for (const Tensor& t : in) out[at++] = t.numel();
}
void in_bits(const Tensor& t, char* out) {
  int bit = 0;
  for (int64_t i = 0; i < t.numel(); ++i) {
    out[bit >> 3] |= 1 << (bit & 7);
    bit += 4;  // loop-counter
  }
}
void while_it_is_written(std::vector<float>& data) {
  for (int i = 0; i < data.size(); ++i) data[i] = 0;  // loop-counter
}
