// A loop of what exact mode must survive: several streams and threads, fills and copies between launches, a launch
// that fails, a cooperative one, a graph, and a collective that never ends if it is serialised.
// chain<N> does N multiply-adds in each thread.
#include <cstdio>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <thread>

enum { LAPS = 400, BLOCKS = 1024, THREADS = 256, SIZES = 40, BYTES = BLOCKS * THREADS * sizeof(float) };

template <int N> __global__ void chain(float *data)
{
    __shared__ float staged[THREADS];
    float *mine = data + blockIdx.x * THREADS + threadIdx.x, value = *mine;
    for (int i = 0; i < N; i++)
        value = fmaf(value, value, 0.25f);
    staged[threadIdx.x] = value;
    __syncthreads();
    *mine = staged[THREADS - 1 - threadIdx.x];
}

__global__ void all_reduce_wait(const volatile int *finished_laps, int lap)
{
    while (*finished_laps <= lap) {
    }
}

static void launch_beside(float *data)
{
    for (int lap = 0; lap < LAPS; lap++) {
        chain<7><<<BLOCKS, THREADS, 0, cudaStreamPerThread>>>(data);
        cudaStreamSynchronize(cudaStreamPerThread);
    }
}

static cudaGraphExec_t capture(cudaStream_t stream, float *data)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    chain<8><<<BLOCKS, THREADS, 0, stream>>>(data);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    return executable;
}

int main()
{
    float *data, *other, first;
    int *finished_laps;
    cudaStream_t side, collective;
    cudaGraphExec_t graph = nullptr;
    cudaMalloc(&data, BYTES);
    cudaMalloc(&other, BYTES);
    cudaMallocHost(&finished_laps, sizeof *finished_laps);
    *finished_laps = 0;
    cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&collective, cudaStreamNonBlocking);
    std::thread beside(launch_beside, other);
    for (int lap = 0; lap < LAPS; lap++) {
        nvtxRangePushA("mixed");
        chain<1><<<BLOCKS, THREADS>>>(data);
        cudaMemsetAsync(data, 0, BYTES);
        chain<2><<<BLOCKS, THREADS, 2048, side>>>(data);
        cudaMemcpyAsync(other, data, BYTES, cudaMemcpyDeviceToDevice, side);
        chain<3><<<BLOCKS, THREADS, 0, cudaStreamPerThread>>>(data);
        cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
        chain<9><<<BLOCKS, THREADS, 1 << 20>>>(data);
        if (cudaGetLastError() == cudaSuccess)
            return puts("a launch with too much shared memory succeeded"), 1;
        void *arguments[] = {&data};
        cudaLaunchCooperativeKernel((void *)chain<4>, 64, THREADS, arguments, 0, cudaStreamLegacy);
        nvtxRangePop();
        for (int blocks = 1; blocks <= SIZES; blocks++)
            chain<5><<<blocks, THREADS>>>(data);
        all_reduce_wait<<<1, 1, 0, collective>>>(finished_laps, lap);
        *(volatile int *)finished_laps = lap + 1;
        chain<6><<<BLOCKS, THREADS>>>(data);
        if (lap == 50)
            graph = capture(side, data);
        if (graph && lap % 50 == 0)
            cudaGraphLaunch(graph, side);
    }
    beside.join();
    cudaDeviceSynchronize();
    cudaError_t error = cudaGetLastError();
    puts(cudaGetErrorString(error));
    return error != cudaSuccess;
}
