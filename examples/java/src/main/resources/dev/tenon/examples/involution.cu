// Involution (Li et al., 2021): each pixel has a K x K kernel of its own, which all the channels
// of a group share. One thread computes one element.
//
//   x, out   [batch, channels, height, width]
//   kernels  [batch, groups, K * K, height, width]
template <int K>
__global__ void involution(const float* x, const float* kernels, float* out, long long count,
                           int channels_per_group, int height, int width) {
  long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  long long pixels = (long long)height * width, plane = index / pixels, pixel = index % pixels;
  int row = pixel / width, column = pixel % width;
  const float* image = x + plane * pixels;
  const float* weights = kernels + plane / channels_per_group * K * K * pixels + pixel;

  float sum = 0;
#pragma unroll
  for (int tap = 0; tap < K * K; tap++) {
    int r = row + tap / K - K / 2, c = column + tap % K - K / 2;
    if (r >= 0 && r < height && c >= 0 && c < width) {
      sum += weights[tap * pixels] * image[(long long)r * width + c];
    }
  }
  out[index] = sum;
}
