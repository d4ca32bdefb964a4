// Twelve pairs of H100 kernels, NAME_faulty and NAME_sound, for scoring a profiler; run as ./second SECONDS.
// Build: nvcc -O2 -lineinfo -arch=sm_90 second.cu -o second
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda_runtime.h>
#include <mma.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                                    \
  do {                                                                                 \
    cudaError_t err_ = (call);                                                         \
    if (err_ != cudaSuccess) {                                                         \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(err_));    \
      exit(1);                                                                         \
    }                                                                                  \
  } while (0)

__device__ __forceinline__ float warp_sum(float v) {
#pragma unroll
  for (int d = 16; d > 0; d >>= 1) v += __shfl_xor_sync(0xffffffffu, v, d);
  return v;
}

extern "C" __global__ void envelope_faulty(const float* __restrict__ in, float* __restrict__ out, int channels,
                                           int len) {
  int ch = blockIdx.x * blockDim.x + threadIdx.x;
  if (ch >= channels) return;
  float level = 0.f;
  for (int t = 0; t < len; t += 8) {
    float x[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) x[j] = in[ch * len + t + j];  // FAULT envelope uncoalesced
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      level = fmaxf(fabsf(x[j]), 0.97f * level);
      out[ch * len + t + j] = level;  // FAULT envelope uncoalesced
    }
  }
}

extern "C" __global__ void envelope_sound(const float* __restrict__ in, float* __restrict__ out, int channels,
                                          int len) {
  int ch = blockIdx.x * blockDim.x + threadIdx.x;
  if (ch >= channels) return;
  float level = 0.f;
  for (int t = 0; t < len; t += 8) {
    float x[8];
#pragma unroll
    for (int j = 0; j < 8; ++j) x[j] = in[(t + j) * channels + ch];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      level = fmaxf(fabsf(x[j]), 0.97f * level);
      out[(t + j) * channels + ch] = level;
    }
  }
}

constexpr int KNAP_SLOTS = 24, KNAP_ITEMS = 32, KNAP_BLOCK = 256;
struct Weights { int w[KNAP_ITEMS]; };

extern "C" __global__ void knapsack_faulty(const float* __restrict__ value, const __grid_constant__ Weights wt,
                                           float* __restrict__ out,
                                           int n, int items) {
  __shared__ float table[KNAP_BLOCK][KNAP_SLOTS];
  int id = blockIdx.x * KNAP_BLOCK + threadIdx.x;
  if (id >= n) return;
  float* best = table[threadIdx.x];
  for (int c = 0; c < KNAP_SLOTS; ++c) best[c] = 0.f;
  for (int it = 0; it < items; ++it) {
    int w = wt.w[it];
    float v = value[it * n + id];
#pragma unroll 4
    for (int c = KNAP_SLOTS - 1; c >= w; --c)
      best[c] = fmaxf(best[c], best[c - w] + v);  // FAULT knapsack bank_conflicts
  }
  out[id] = best[KNAP_SLOTS - 1];
}

extern "C" __global__ void knapsack_sound(const float* __restrict__ value, const __grid_constant__ Weights wt,
                                          float* __restrict__ out,
                                          int n, int items) {
  __shared__ float table[KNAP_BLOCK][KNAP_SLOTS + 1];
  int id = blockIdx.x * KNAP_BLOCK + threadIdx.x;
  if (id >= n) return;
  float* best = table[threadIdx.x];
  for (int c = 0; c < KNAP_SLOTS; ++c) best[c] = 0.f;
  for (int it = 0; it < items; ++it) {
    int w = wt.w[it];
    float v = value[it * n + id];
#pragma unroll 4
    for (int c = KNAP_SLOTS - 1; c >= w; --c)
      best[c] = fmaxf(best[c], best[c - w] + v);
  }
  out[id] = best[KNAP_SLOTS - 1];
}

constexpr int L96_DIM = 12;

extern "C" __global__ void lorenz_faulty(const float* __restrict__ in, float* __restrict__ out, int n, int dim,
                                         int steps, float dt) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float x[L96_DIM], rate[L96_DIM];  // FAULT lorenz spills
  for (int i = 0; i < dim; ++i) x[i] = in[i * n + id];
  for (int s = 0; s < steps; ++s) {
    float far = x[dim - 2], left = x[dim - 1], here = x[0], first = here;  // FAULT lorenz spills
    for (int i = 0; i < dim - 1; ++i) {
      float right = x[i + 1];                       // FAULT lorenz spills
      rate[i] = (right - far) * left + 8.f - here;  // FAULT lorenz spills
      far = left, left = here, here = right;
    }
    rate[dim - 1] = (first - far) * left + 8.f - here;   // FAULT lorenz spills
    for (int i = 0; i < dim; ++i) x[i] += dt * rate[i];  // FAULT lorenz spills
  }
  for (int i = 0; i < dim; ++i) out[i * n + id] = x[i];
}

extern "C" __global__ void lorenz_sound(const float* __restrict__ in, float* __restrict__ out, int n, int steps,
                                        float dt) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float x[L96_DIM], rate[L96_DIM];
#pragma unroll
  for (int i = 0; i < L96_DIM; ++i) x[i] = in[i * n + id];
  for (int s = 0; s < steps; ++s) {
    float far = x[L96_DIM - 2], left = x[L96_DIM - 1], here = x[0], first = here;
#pragma unroll
    for (int i = 0; i < L96_DIM - 1; ++i) {
      float right = x[i + 1];
      rate[i] = (right - far) * left + 8.f - here;
      far = left, left = here, here = right;
    }
    rate[L96_DIM - 1] = (first - far) * left + 8.f - here;
#pragma unroll
    for (int i = 0; i < L96_DIM; ++i) x[i] += dt * rate[i];
  }
#pragma unroll
  for (int i = 0; i < L96_DIM; ++i) out[i * n + id] = x[i];
}

constexpr int RMS_WIDTH = 1024, RMS_BLOCK = 128, RMS_MAX_BYTES = 32768 * 4;

__device__ __forceinline__ void rms_row(const float4* __restrict__ in, const float4* __restrict__ gain,
                                        float4* __restrict__ out) {
  extern __shared__ float4 cached[];
  __shared__ float part[RMS_BLOCK / 32];
  constexpr int QUADS = RMS_WIDTH / 4;
  size_t base = (size_t)blockIdx.x * QUADS;
  float sq = 0.f;
#pragma unroll
  for (int j = 0; j < QUADS / RMS_BLOCK; ++j) {
    int i = j * RMS_BLOCK + threadIdx.x;
    float4 v = in[base + i];
    cached[i] = v;
    sq += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  sq = warp_sum(sq);
  if ((threadIdx.x & 31) == 0) part[threadIdx.x >> 5] = sq;
  __syncthreads();
  float r = rsqrtf((part[0] + part[1] + part[2] + part[3]) * (1.f / RMS_WIDTH) + 1e-6f);
#pragma unroll
  for (int j = 0; j < QUADS / RMS_BLOCK; ++j) {
    int i = j * RMS_BLOCK + threadIdx.x;
    float4 v = cached[i], g = gain[i];
    out[base + i] = make_float4(v.x * r * g.x, v.y * r * g.y, v.z * r * g.z, v.w * r * g.w);
  }
}

typedef const float4* __restrict__ In4;
typedef float4* __restrict__ Out4;

extern "C" __global__ void rmsnorm_faulty(In4 in, In4 gain, Out4 out) {  // FAULT rmsnorm low_occupancy
  rms_row(in, gain, out);
}

extern "C" __global__ void rmsnorm_sound(In4 in, In4 gain, Out4 out) {
  rms_row(in, gain, out);
}

struct Springs { const float *pos, *stiffness; float* out; int n, steps; float dt; };

template <int PER>
__device__ __forceinline__ void duffing_run(const Springs& p) {
  int base = blockIdx.x * (PER * 1024) + threadIdx.x;
  float x[PER], v[PER], k[PER];
#pragma unroll
  for (int j = 0; j < PER; ++j) {
    int i = min(base + j * 1024, p.n - 1);
    x[j] = p.pos[i], v[j] = 0.f, k[j] = -p.dt * p.stiffness[i];
  }
#pragma unroll 4
  for (int s = 0; s < p.steps; ++s) {
#pragma unroll
    for (int j = 0; j < PER; ++j) {
      v[j] += x[j] * (k[j] - 0.005f * x[j] * x[j]);
      x[j] += p.dt * v[j];
    }
  }
#pragma unroll
  for (int j = 0; j < PER; ++j)
    if (base + j * 1024 < p.n) p.out[base + j * 1024] = x[j];
}

extern "C" __global__ void __launch_bounds__(1024, 1) duffing_faulty(Springs p) {  // FAULT duffing last_wave
  duffing_run<12>(p);
}

extern "C" __global__ void __launch_bounds__(1024, 1) duffing_sound(Springs p) {
  duffing_run<13>(p);
}

extern "C" __global__ void flame_faulty(const int* __restrict__ kind, const float2* __restrict__ in,
                                        float2* __restrict__ out, int n, int iters) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  int k = kind[id];
  float2 p = in[id];
  float x = 0.25f * p.x, y = 0.25f * p.y, t;
  if (k == 0) {                                                                      // FAULT flame divergence
    for (int i = 0; i < iters; ++i) t = 1.f - 1.4f * x * x + y, y = 0.3f * x, x = t;  // FAULT flame divergence
  } else if (k == 1) {                                                               // FAULT flame divergence
    for (int i = 0; i < iters; ++i) t = x * x - y * y - 0.4f, y = 2.f * x * y + 0.1f, x = t;  // FAULT flame divergence
  } else if (k == 2) {                                                               // FAULT flame divergence
    for (int i = 0; i < iters; ++i) t = y * (2.75f - y * y) - 0.2f * x, x = y, y = t;  // FAULT flame divergence
  } else {                                                                           // FAULT flame divergence
    for (int i = 0; i < iters; ++i) x = 3.7f * x * (1.f - x), y = 0.9f * y + x * x;  // FAULT flame divergence
  }
  out[id] = make_float2(x, y);
}

extern "C" __global__ void flame_sound(const int* __restrict__ binned, const float2* __restrict__ in,
                                       float2* __restrict__ out, int n, int iters) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  int k = binned[id];
  float2 p = in[id];
  float x = 0.25f * p.x, y = 0.25f * p.y, t;
  if (k == 0) {
    for (int i = 0; i < iters; ++i) t = 1.f - 1.4f * x * x + y, y = 0.3f * x, x = t;
  } else if (k == 1) {
    for (int i = 0; i < iters; ++i) t = x * x - y * y - 0.4f, y = 2.f * x * y + 0.1f, x = t;
  } else if (k == 2) {
    for (int i = 0; i < iters; ++i) t = y * (2.75f - y * y) - 0.2f * x, x = y, y = t;
  } else {
    for (int i = 0; i < iters; ++i) x = 3.7f * x * (1.f - x), y = 0.9f * y + x * x;
  }
  out[id] = make_float2(x, y);
}

constexpr int GM = 4224, GN = 4096, GK = 1024, BK = 32;

__device__ __forceinline__ float4 load_half4(const __half* p) {
  uint2 raw = *reinterpret_cast<const uint2*>(p);
  float2 lo = __half22float2(*reinterpret_cast<__half2*>(&raw.x));
  float2 hi = __half22float2(*reinterpret_cast<__half2*>(&raw.y));
  return make_float4(lo.x, lo.y, hi.x, hi.y);
}

extern "C" __global__ void __launch_bounds__(256, 2) dense_faulty(const __half* __restrict__ a,
                                                                  const __half* __restrict__ b, float* __restrict__ c) {
  __shared__ __align__(16) float as[128][BK + 4];
  __shared__ __align__(16) float bs[BK][128];
  int tid = threadIdx.x, tx = tid & 15, ty = tid >> 4;
  int row0 = blockIdx.y * 128, col0 = blockIdx.x * 128;
  float acc[8][8] = {};
  for (int k0 = 0; k0 < GK; k0 += BK) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      int ar = (tid >> 3) + 32 * j, ac = (tid & 7) * 4, br = (tid >> 5) + 8 * j, bc = (tid & 31) * 4;
      *reinterpret_cast<float4*>(&as[ar][ac]) = load_half4(a + (row0 + ar) * GK + k0 + ac);
      *reinterpret_cast<float4*>(&bs[br][bc]) = load_half4(b + (k0 + br) * GN + col0 + bc);
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < BK; ++k) {
      float4 lo = *reinterpret_cast<const float4*>(&bs[k][tx * 4]);
      float4 hi = *reinterpret_cast<const float4*>(&bs[k][64 + tx * 4]);
      float w[8] = {lo.x, lo.y, lo.z, lo.w, hi.x, hi.y, hi.z, hi.w};
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        float x = as[ty + 16 * i][k];
#pragma unroll
        for (int j = 0; j < 8; ++j) acc[i][j] += x * w[j];  // FAULT dense matrix_unused
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float4* dst = reinterpret_cast<float4*>(c + (row0 + ty + 16 * i) * GN + col0);
    dst[tx] = make_float4(acc[i][0], acc[i][1], acc[i][2], acc[i][3]);
    dst[16 + tx] = make_float4(acc[i][4], acc[i][5], acc[i][6], acc[i][7]);
  }
}

extern "C" __global__ void __launch_bounds__(256, 2) dense_sound(const __half* __restrict__ a,
                                                                 const __half* __restrict__ b, float* __restrict__ c) {
  using namespace nvcuda;
  __shared__ __align__(128) __half as[2][128][BK + 8];
  __shared__ __align__(128) __half bs[2][BK][128 + 8];
  int tid = threadIdx.x, warp = tid >> 5, wr = (warp >> 1) * 32, wc = (warp & 1) * 64;
  int row0 = blockIdx.y * 128, col0 = blockIdx.x * 128;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[2][4];
#pragma unroll
  for (int i = 0; i < 8; ++i) wmma::fill_fragment(acc[i >> 2][i & 3], 0.f);
  auto stage = [&](int buf, int k0) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      int ar = (tid >> 2) + 64 * j, ac = (tid & 3) * 8, br = (tid >> 4) + 16 * j, bc = (tid & 15) * 8;
      __pipeline_memcpy_async(&as[buf][ar][ac], a + (row0 + ar) * GK + k0 + ac, 16);
      __pipeline_memcpy_async(&bs[buf][br][bc], b + (k0 + br) * GN + col0 + bc, 16);
    }
    __pipeline_commit();
  };
  stage(0, 0);
#pragma unroll 1
  for (int k0 = 0, buf = 0; k0 < GK; k0 += BK, buf ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (k0 + BK < GK) stage(buf ^ 1, k0 + BK);
#pragma unroll
    for (int k = 0; k < BK; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> fa[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> fb;
      wmma::load_matrix_sync(fa[0], &as[buf][wr][k], BK + 8);
      wmma::load_matrix_sync(fa[1], &as[buf][wr + 16][k], BK + 8);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        wmma::load_matrix_sync(fb, &bs[buf][k][wc + 16 * j], 128 + 8);
        wmma::mma_sync(acc[0][j], fa[0], fb, acc[0][j]);
        wmma::mma_sync(acc[1][j], fa[1], fb, acc[1][j]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float* dst = c + (row0 + wr + 16 * (i >> 2)) * GN + col0 + wc + 16 * (i & 3);
    wmma::store_matrix_sync(dst, acc[i >> 2][i & 3], GN, wmma::mem_row_major);
  }
}

extern "C" __global__ void misfit_faulty(const float2* __restrict__ model, const float2* __restrict__ data,
                                         float* __restrict__ total, int traces) {
  int lane = threadIdx.x & 31, warps = gridDim.x * 8;
#pragma unroll 4
  for (int r = blockIdx.x * 8 + (threadIdx.x >> 5); r < traces; r += warps) {
    float2 m = model[r * 32 + lane], d = data[r * 32 + lane];
    float e = warp_sum((m.x - d.x) * (m.x - d.x) + (m.y - d.y) * (m.y - d.y));
    if (lane == 0) atomicAdd(total, e);  // FAULT misfit atomics
  }
}

extern "C" __global__ void misfit_sound(const float2* __restrict__ model, const float2* __restrict__ data,
                                        float* __restrict__ total, int traces) {
  __shared__ float part[8];
  int lane = threadIdx.x & 31, warps = gridDim.x * 8;
  float e = 0.f;
#pragma unroll 4
  for (int r = blockIdx.x * 8 + (threadIdx.x >> 5); r < traces; r += warps) {
    float2 m = model[r * 32 + lane], d = data[r * 32 + lane];
    e += (m.x - d.x) * (m.x - d.x) + (m.y - d.y) * (m.y - d.y);
  }
  e = warp_sum(e);
  if (lane == 0) part[threadIdx.x >> 5] = e;
  __syncthreads();
  e = warp_sum(lane < 8 ? part[lane] : 0.f);
  if (threadIdx.x == 0) atomicAdd(total, e);
}

extern "C" __global__ void neuron_faulty(const float* __restrict__ drive, float2* __restrict__ out, int n, int steps) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float current = drive[id], v = -1.f, w = 1.f;
#pragma unroll 8
  for (int s = 0; s < steps; ++s) {
    v += 0.05 * (v - 0.3333333 * v * v * v - w + current);  // FAULT neuron double_precision
    w += 0.004 * (v + 0.7 - 0.8 * w);                       // FAULT neuron double_precision
  }
  out[id] = make_float2(v, w);
}

extern "C" __global__ void neuron_sound(const float* __restrict__ drive, float2* __restrict__ out, int n, int steps) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float current = drive[id], v = -1.f, w = 1.f;
#pragma unroll 8
  for (int s = 0; s < steps; ++s) {
    v += 0.05f * (v - 0.3333333f * v * v * v - w + current);
    w += 0.004f * (v + 0.7f - 0.8f * w);
  }
  out[id] = make_float2(v, w);
}

constexpr int HASHES = 8;
constexpr uint32_t PRIME = 0x7fffffffu;
struct Family { uint32_t a[HASHES], b[HASHES]; };

extern "C" __global__ void minhash_faulty(const uint32_t* __restrict__ tokens, Family f, uint64_t prime,
                                          uint32_t* __restrict__ sig,
                                          int docs, int len) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= docs) return;
  uint32_t low[HASHES];
#pragma unroll
  for (int h = 0; h < HASHES; ++h) low[h] = ~0u;
  for (int t = 0; t < len; ++t) {
    uint32_t x = tokens[t * docs + id];
#pragma unroll
    for (int h = 0; h < HASHES; ++h) {
      uint64_t v = (uint64_t)f.a[h] * x + f.b[h];
      uint32_t r = (uint32_t)(v % prime);  // FAULT minhash integer_division
      low[h] = min(low[h], r);
    }
  }
#pragma unroll
  for (int h = 0; h < HASHES; ++h) sig[h * docs + id] = low[h];
}

extern "C" __global__ void minhash_sound(const uint32_t* __restrict__ tokens, Family f, uint32_t* __restrict__ sig,
                                         int docs, int len) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= docs) return;
  uint32_t low[HASHES];
#pragma unroll
  for (int h = 0; h < HASHES; ++h) low[h] = ~0u;
#pragma unroll 4
  for (int t = 0; t < len; ++t) {
    uint32_t x = tokens[t * docs + id];
#pragma unroll
    for (int h = 0; h < HASHES; ++h) {
      uint64_t v = (uint64_t)f.a[h] * x + f.b[h];
      uint32_t r = ((uint32_t)v & PRIME) + (uint32_t)(v >> 31);
      low[h] = min(low[h], min(r, r - PRIME));
    }
  }
#pragma unroll
  for (int h = 0; h < HASHES; ++h) sig[h * docs + id] = low[h];
}

constexpr int HARMONICS = 64;
struct Spectrum { float re[HARMONICS], im[HARMONICS]; };

extern "C" __global__ void synth_faulty(const float* __restrict__ phase, Spectrum sp, float* __restrict__ out, int n) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float angle = 6.2831853f * (phase[id] - 0.5f), sum = 0.f;
#pragma unroll
  for (int h = 0; h < HARMONICS; ++h) {
    float s = __sinf((h + 1) * angle), c = __cosf((h + 1) * angle);  // FAULT synth special_functions
    sum = fmaf(sp.re[h], c, fmaf(sp.im[h], s, sum));
  }
  out[id] = sum;
}

extern "C" __global__ void synth_sound(const float* __restrict__ phase, Spectrum sp, float* __restrict__ out, int n) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id >= n) return;
  float angle = 6.2831853f * (phase[id] - 0.5f), sum = 0.f;
  float s1 = __sinf(angle), c1 = __cosf(angle), s = s1, c = c1;
#pragma unroll
  for (int h = 0; h < HARMONICS; ++h) {
    sum = fmaf(sp.re[h], c, fmaf(sp.im[h], s, sum));
    float next = c * c1 - s * s1;
    s = s * c1 + c * s1, c = next;
  }
  out[id] = sum;
}

constexpr int CDF_BLOCK = 512, CDF_WIDTH = 4 * CDF_BLOCK;

extern "C" __global__ void skycdf_faulty(In4 luminance, Out4 cdf, int width) {
  __shared__ __align__(16) float row[CDF_WIDTH];
  size_t at = (size_t)blockIdx.x * CDF_BLOCK + threadIdx.x;
  reinterpret_cast<float4*>(row)[threadIdx.x] = luminance[at];
  __syncthreads();
  if (threadIdx.x == 0) {              // FAULT skycdf serial_section
    float run = 0.f;
    for (int i = 0; i < width; ++i) {  // FAULT skycdf serial_section
      run += row[i];                   // FAULT skycdf serial_section
      row[i] = run;                    // FAULT skycdf serial_section
    }
  }
  __syncthreads();  // FAULT skycdf serial_section
  float scale = __fdividef(1.f, row[width - 1]);
  float4 v = reinterpret_cast<float4*>(row)[threadIdx.x];
  cdf[at] = make_float4(v.x * scale, v.y * scale, v.z * scale, v.w * scale);
}

extern "C" __global__ void skycdf_sound(In4 luminance, Out4 cdf) {
  __shared__ float part[CDF_BLOCK / 32];
  int lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
  size_t at = (size_t)blockIdx.x * CDF_BLOCK + threadIdx.x;
  float4 v = luminance[at];
  v.y += v.x, v.z += v.y, v.w += v.z;
  float run = v.w;
#pragma unroll
  for (int d = 1; d < 32; d <<= 1) {
    float up = __shfl_up_sync(0xffffffffu, run, d);
    run += lane >= d ? up : 0.f;
  }
  if (lane == 31) part[warp] = run;
  __syncthreads();
  float before = run - v.w, total = 0.f;
#pragma unroll
  for (int w = 0; w < CDF_BLOCK / 32; ++w) {
    float p = part[w];
    total += p;
    before += w < warp ? p : 0.f;
  }
  float scale = __fdividef(1.f, total);
  v.x += before, v.y += before, v.z += before, v.w += before;
  cdf[at] = make_float4(v.x * scale, v.y * scale, v.z * scale, v.w * scale);
}

static uint32_t random32() {
  static uint64_t state = 0x9e3779b97f4a7c15ull;
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (uint32_t)(state >> 32);
}

static float random_unit() { return ((random32() >> 9) + 0.5f) * (1.f / 8388608.f); }

template <class T, class Fill>
static T* upload(size_t n, Fill fill) {
  std::vector<T> host(n);
  for (size_t i = 0; i < n; ++i) host[i] = fill(i);
  T* dev = nullptr;
  CHECK(cudaMalloc(&dev, n * sizeof(T)));
  CHECK(cudaMemcpy(dev, host.data(), n * sizeof(T), cudaMemcpyHostToDevice));
  return dev;
}

int main(int argc, char** argv) {
  char* end = nullptr;
  double seconds = argc == 2 ? strtod(argv[1], &end) : -1.0;
  if (argc != 2 || end == argv[1] || *end || !(seconds >= 0.0)) {
    fprintf(stderr, "usage: %s SECONDS\n", argv[0]);
    return 2;
  }

  constexpr int BIG = 1 << 26, FULL = 132 * 2048, KERNELS = 24;
  constexpr int CHANNELS = 2 * FULL, SAMPLES = 120, BIDDERS = 3 * FULL, MEMBERS = 2 * FULL;
  constexpr int RMS_ROWS = BIG / RMS_WIDTH, SPRINGS = 140 * 12 * 1024, POINTS = 16 * FULL, TRACES = 96 * 8448;
  constexpr int NEURONS = 4 * FULL, DOCS = 2 * FULL, TOKENS = 88, TONES = 1 << 24, SKY_ROWS = BIG / CDF_WIDTH;
  static_assert(CHANNELS * SAMPLES <= BIG && SAMPLES % 8 == 0 && BIDDERS * KNAP_ITEMS <= BIG, "sizes");
  static_assert(MEMBERS * L96_DIM <= BIG && 2 * POINTS <= BIG && TRACES * 64 <= BIG && GM * GN <= BIG, "sizes");
  static_assert(132 * 13 * 1024 >= SPRINGS && DOCS * HASHES <= BIG && TONES <= BIG, "sizes");

  float* a = upload<float>(BIG, [](size_t) { return random_unit(); });
  float* b = upload<float>(BIG, [](size_t) { return random_unit(); });
  float* out = upload<float>(BIG, [](size_t) { return 0.f; });
  float* totals = upload<float>(256, [](size_t) { return 0.f; });
  __half* ha = upload<__half>(GM * GK, [](size_t) { return __float2half(random_unit() - 0.5f); });
  __half* hb = upload<__half>(GK * GN, [](size_t) { return __float2half(random_unit() - 0.5f); });
  uint32_t* tokens = upload<uint32_t>((size_t)DOCS * TOKENS, [](size_t) { return random32() % PRIME; });
  std::vector<int> kinds(POINTS);
  for (int& k : kinds) k = random32() >> 30;
  int* mixed = upload<int>(POINTS, [&](size_t i) { return kinds[i]; });
  std::sort(kinds.begin(), kinds.end());
  int* binned = upload<int>(POINTS, [&](size_t i) { return kinds[i]; });

  Weights weights;
  for (int& w : weights.w) w = 1 + (random32() >> 30);
  Family family;
  for (int h = 0; h < HASHES; ++h) family.a[h] = 1 + random32() % (PRIME - 1), family.b[h] = random32() % PRIME;
  Spectrum spectrum;
  for (int h = 0; h < HARMONICS; ++h) {
    spectrum.re[h] = random_unit() / (h + 1);
    spectrum.im[h] = random_unit() / (h + 1);
  }
  Springs springs = {a, b, out, SPRINGS, 1500, 0.01f};
  const float2 *a2 = reinterpret_cast<float2*>(a), *b2 = reinterpret_cast<float2*>(b);
  const float4 *a4 = reinterpret_cast<float4*>(a), *b4 = reinterpret_cast<float4*>(b);
  float2* out2 = reinterpret_cast<float2*>(out);
  float4* out4 = reinterpret_cast<float4*>(out);
  uint32_t* sig = reinterpret_cast<uint32_t*>(out);

  CHECK(cudaFuncSetAttribute(rmsnorm_faulty, cudaFuncAttributeMaxDynamicSharedMemorySize, RMS_MAX_BYTES));
  CHECK(cudaDeviceSynchronize());
  cudaStream_t st;
  CHECK(cudaStreamCreate(&st));
  cudaEvent_t events[KERNELS + 1];
  for (cudaEvent_t& e : events) CHECK(cudaEventCreate(&e));
  const char* names[KERNELS / 2] = {"envelope", "knapsack", "lorenz", "rmsnorm", "duffing", "flame",
                                    "dense",    "misfit",   "neuron", "minhash", "synth",   "skycdf"};
  double sum_ms[KERNELS] = {};
  int laps = 0, next = 0;
  auto mark = [&] {
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(events[next++], st));
  };

  auto start = std::chrono::steady_clock::now();
  do {
    next = 0;
    CHECK(cudaMemsetAsync(totals, 0, 256 * sizeof(float), st));
    mark();
    envelope_faulty<<<CHANNELS / 256, 256, 0, st>>>(a, out, CHANNELS, SAMPLES);
    mark();
    envelope_sound<<<CHANNELS / 256, 256, 0, st>>>(a, out, CHANNELS, SAMPLES);
    mark();
    knapsack_faulty<<<BIDDERS / KNAP_BLOCK, KNAP_BLOCK, 0, st>>>(b, weights, out, BIDDERS, KNAP_ITEMS);
    mark();
    knapsack_sound<<<BIDDERS / KNAP_BLOCK, KNAP_BLOCK, 0, st>>>(b, weights, out, BIDDERS, KNAP_ITEMS);
    mark();
    lorenz_faulty<<<MEMBERS / 256, 256, 0, st>>>(a, out, MEMBERS, L96_DIM, 176, 0.002f);
    mark();
    lorenz_sound<<<MEMBERS / 256, 256, 0, st>>>(a, out, MEMBERS, 176, 0.002f);
    mark();
    rmsnorm_faulty<<<RMS_ROWS, RMS_BLOCK, RMS_MAX_BYTES, st>>>(a4, b4, out4);  // FAULT rmsnorm low_occupancy
    mark();
    rmsnorm_sound<<<RMS_ROWS, RMS_BLOCK, RMS_WIDTH * sizeof(float), st>>>(a4, b4, out4);
    mark();
    duffing_faulty<<<SPRINGS / (12 * 1024), 1024, 0, st>>>(springs);  // FAULT duffing last_wave
    mark();
    duffing_sound<<<132, 1024, 0, st>>>(springs);
    mark();
    flame_faulty<<<POINTS / 256, 256, 0, st>>>(mixed, a2, out2, POINTS, 512);
    mark();
    flame_sound<<<POINTS / 256, 256, 0, st>>>(binned, a2, out2, POINTS, 512);
    mark();
    dense_faulty<<<dim3(GN / 128, GM / 128), 256, 0, st>>>(ha, hb, out);
    mark();
    dense_sound<<<dim3(GN / 128, GM / 128), 256, 0, st>>>(ha, hb, out);
    mark();
    misfit_faulty<<<1056, 256, 0, st>>>(a2, b2, totals, TRACES);
    mark();
    misfit_sound<<<1056, 256, 0, st>>>(a2, b2, totals + 128, TRACES);
    mark();
    neuron_faulty<<<NEURONS / 256, 256, 0, st>>>(b, out2, NEURONS, 800);
    mark();
    neuron_sound<<<NEURONS / 256, 256, 0, st>>>(b, out2, NEURONS, 800);
    mark();
    minhash_faulty<<<DOCS / 256, 256, 0, st>>>(tokens, family, PRIME, sig, DOCS, TOKENS);
    mark();
    minhash_sound<<<DOCS / 256, 256, 0, st>>>(tokens, family, sig, DOCS, TOKENS);
    mark();
    synth_faulty<<<TONES / 256, 256, 0, st>>>(a, spectrum, out, TONES);
    mark();
    synth_sound<<<TONES / 256, 256, 0, st>>>(a, spectrum, out, TONES);
    mark();
    skycdf_faulty<<<SKY_ROWS, CDF_BLOCK, 0, st>>>(b4, out4, CDF_WIDTH);
    mark();
    skycdf_sound<<<SKY_ROWS, CDF_BLOCK, 0, st>>>(b4, out4);
    mark();
    CHECK(cudaStreamSynchronize(st));
    for (int k = 0; k < KERNELS; ++k) {
      float ms = 0.f;
      CHECK(cudaEventElapsedTime(&ms, events[k], events[k + 1]));
      sum_ms[k] = laps <= 1 ? ms : sum_ms[k] + ms;
    }
    ++laps;
  } while (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() < seconds);

  for (int k = 0; k < KERNELS; ++k)
    printf("%s_%s %.4f ms\n", names[k / 2], k & 1 ? "sound" : "faulty", sum_ms[k] / std::max(laps - 1, 1));
  for (cudaEvent_t e : events) CHECK(cudaEventDestroy(e));
  CHECK(cudaStreamDestroy(st));
  void* buffers[] = {a, b, out, totals, ha, hb, tokens, mixed, binned};
  for (void* p : buffers) CHECK(cudaFree(p));
  return 0;
}
