// Drives hnswlib for the vector suite, with its stock settings and layout.
//
// Usage: hnswlib FILE ROWS WARM TIMED DIMS l2|cosine
// FILE holds ROWS rows, WARM warm-up queries and TIMED timed ones, as float32;
// under cosine they have length 1. Each line of input gets one line of output:
//
//   build M EF THREADS -> wall nanoseconds, CPU nanoseconds
//   search K EF        -> CPU nanoseconds, then K rows for each timed query
#include <hnswlib/hnswlib.h>
#include <time.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

static long long now(clockid_t clock) {
  timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 7) return 2;
  const size_t rows = std::stoul(argv[2]), warm = std::stoul(argv[3]);
  const size_t timed = std::stoul(argv[4]), dims = std::stoul(argv[5]);
  std::vector<float> data((rows + warm + timed) * dims);
  if (!std::ifstream(argv[1], std::ios::binary).read((char*)data.data(), data.size() * sizeof(float))) {
    std::cerr << "could not read " << argv[1] << "\n";
    return 1;
  }
  std::unique_ptr<hnswlib::SpaceInterface<float>> space;
  if (std::string(argv[6]) == "l2") {
    space = std::make_unique<hnswlib::L2Space>(dims);
  } else {
    space = std::make_unique<hnswlib::InnerProductSpace>(dims);
  }

  std::unique_ptr<hnswlib::HierarchicalNSW<float>> index;
  for (std::string command; std::cin >> command; std::cout << std::endl) {
    if (command == "build") {
      size_t m, ef, threads;
      std::cin >> m >> ef >> threads;
      index.reset();
      const long long wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_PROCESS_CPUTIME_ID);
      index = std::make_unique<hnswlib::HierarchicalNSW<float>>(space.get(), rows, m, ef);
      index->addPoint(data.data(), 0);
      std::atomic<size_t> next{1};
      std::vector<std::thread> workers;
      while (workers.size() < threads) {
        workers.emplace_back([&] {
          for (size_t i; (i = next++) < rows;) index->addPoint(&data[i * dims], i);
        });
      }
      for (auto& worker : workers) worker.join();
      std::cout << now(CLOCK_MONOTONIC) - wall << ' ' << now(CLOCK_PROCESS_CPUTIME_ID) - cpu;
      continue;
    }

    size_t k, ef;
    std::cin >> k >> ef;
    index->setEf(ef);
    std::vector<long long> found((warm + timed) * k, -1);
    long long start = 0;
    for (size_t q = 0; q < warm + timed; q++) {
      if (q == warm) start = now(CLOCK_THREAD_CPUTIME_ID);
      auto hits = index->searchKnn(&data[(rows + q) * dims], k);
      for (; !hits.empty(); hits.pop()) found[q * k + hits.size() - 1] = hits.top().second;
    }
    std::cout << now(CLOCK_THREAD_CPUTIME_ID) - start;
    for (size_t i = warm * k; i < found.size(); i++) std::cout << ' ' << found[i];
  }
}
