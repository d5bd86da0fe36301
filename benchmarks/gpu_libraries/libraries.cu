// NVIDIA's own libraries on the jobs that `benchmarks/gpu` gives to Kenaz. Each function takes and
// fills host arrays, and returns the median milliseconds of a run on the device, as the host sees it.
#include <cub/cub.cuh>
#include <cublas_v2.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define CHECK(call) \
  if (int status = (call)) std::fprintf(stderr, "%s gave error %d.\n", #call, status), std::exit(1)

template <class T> struct DeviceArray {
  T *data;
  size_t bytes;

  explicit DeviceArray(size_t count, const T *host = nullptr) : bytes(count * sizeof(T)) {
    CHECK(cudaMalloc(&data, bytes));
    if (host) CHECK(cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(data); }
  void read(T *host) const { CHECK(cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost)); }
};

// The first run only warms up.
template <class Work> static double median_ms(int runs, Work work) {
  std::vector<double> times;
  for (int run = 0; run <= runs; run++) {
    CHECK(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    CHECK(work());
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    if (run > 0) times.push_back(taken.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Given no scratch space, an algorithm of CUB's says how much it needs.
template <class Algorithm> static double with_scratch(int runs, Algorithm algorithm) {
  size_t bytes = 0;
  CHECK(algorithm(nullptr, bytes));
  DeviceArray<char> scratch(bytes + 1);
  return median_ms(runs, [&] { return algorithm(scratch.data, bytes); });
}

struct Successor {
  __host__ __device__ int operator()(int x) const { return x + 1; }
};

extern "C" double copied(int runs, int count, const int *given, int *result) {
  DeviceArray<int> in(count, given), out(count);
  double ms = median_ms(
      runs, [&] { return cudaMemcpyAsync(out.data, in.data, in.bytes, cudaMemcpyDeviceToDevice); });
  return out.read(result), ms;
}

extern "C" double mapped(int runs, int count, const int *given, int *result) {
  DeviceArray<int> in(count, given), out(count);
  double ms = median_ms(
      runs, [&] { return cub::DeviceTransform::Transform(in.data, out.data, count, Successor()); });
  return out.read(result), ms;
}

extern "C" double reduced(int runs, int count, const int *given, int *result) {
  DeviceArray<int> in(count, given), out(1);
  double ms = with_scratch(runs, [&](void *scratch, size_t &bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in.data, out.data, count);
  });
  return out.read(result), ms;
}

extern "C" double scanned(int runs, int count, const int *given, int *result) {
  DeviceArray<int> in(count, given), out(count);
  double ms = with_scratch(runs, [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in.data, out.data, count);
  });
  return out.read(result), ms;
}

extern "C" double counted(int runs, int count, int bins, const int *given, int *result) {
  DeviceArray<int> in(count, given), out(bins);
  double ms = with_scratch(runs, [&](void *scratch, size_t &bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in.data, out.data, bins + 1, 0, bins,
                                               count);
  });
  return out.read(result), ms;
}

extern "C" double sorted(int runs, int count, const unsigned *given, unsigned *keys, int *places) {
  std::iota(places, places + count, 0);
  DeviceArray<unsigned> keys_in(count, given), keys_out(count);
  DeviceArray<int> places_in(count, places), places_out(count);
  double ms = with_scratch(runs, [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys_in.data, keys_out.data,
                                           places_in.data, places_out.data, count);
  });
  return keys_out.read(keys), places_out.read(places), ms;
}

// In full single precision. cuBLAS stores by columns, so it is given the transposed product.
extern "C" double multiplied(int runs, int rows, int depth, int columns, const float *left,
                             const float *right, float *result) {
  DeviceArray<float> a((size_t)rows * depth, left), b((size_t)depth * columns, right);
  DeviceArray<float> c((size_t)rows * columns);
  const float one = 1, zero = 0;
  cublasHandle_t handle;
  CHECK(cublasCreate(&handle));
  double ms = median_ms(runs, [&] {
    return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, depth, &one, b.data, columns,
                       a.data, depth, &zero, c.data, columns);
  });
  CHECK(cublasDestroy(handle));
  return c.read(result), ms;
}
