// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/walk.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "reader/record_stream.h"
#include "reader/sample_parser.h"

namespace perfregs::detail {
namespace {

// An extent's records, as far as the index found them whole.
class ExtentReader {
 public:
  ExtentReader(const Extent& extent, bool big_endian)
      : stream_(extent.file->bytes(), extent.begin, extent.end, big_endian, extent.first_position),
        end_position_(extent.end_position) {}

  bool next_sample(Record& record) {
    while (stream_.position() < end_position_ && stream_.next(record)) {
      if (record.type == kRecordSample) return true;
    }
    return false;
  }

  uint64_t offset() const { return stream_.offset(); }

 private:
  RecordStream stream_;
  uint64_t end_position_;
};

// Samples copied out of a compressed stream, which moves on while they are worked on.
class UnpackedSamples {
 public:
  // False if the reader has no more.
  bool refill(ExtentReader& reader) {
    constexpr size_t kWords = kBatchBytes / sizeof(uint64_t);
    words_.resize(kWords + kMaxRecordBytes / sizeof(uint64_t));
    records_.clear();
    next_ = 0;
    Record record;
    for (size_t used = 0; used < kWords && records_.size() < kBatchRecords;) {
      if (!reader.next_sample(record)) return false;
      auto* const copy = reinterpret_cast<std::byte*>(&words_[used]);
      std::memcpy(copy, record.body.data(), record.body.size());
      record.body = Bytes(copy, record.body.size());
      records_.push_back(record);
      used += (record.body.size() + 7) / 8;
    }
    return true;
  }

  bool next_sample(Record& record) {
    if (next_ == records_.size()) return false;
    record = records_[next_++];
    return true;
  }

 private:
  std::vector<uint64_t> words_;
  std::vector<Record> records_;
  size_t next_ = 0;
};

class Walk {
 public:
  Walk(const Index& index, unsigned threads, const std::function<void(Batch&)>& work,
       const std::function<void(unsigned)>& in_order, const Recording::ProgressHandler& progress)
      : index_(index),
        threads_(std::max(threads, 1U)),
        work_(work),
        in_order_(in_order),
        progress_(progress) {}

  ProblemLog run() {
    {
      std::vector<std::jthread> helpers;
      try {
        for (unsigned i = 1; i < threads_; ++i) helpers.emplace_back([this, i] { run_thread(i); });
      } catch (...) {
        fail();
      }
      run_thread(0);
    }
    if (failure_) std::rethrow_exception(failure_);
    return std::move(damaged_);
  }

 private:
  struct ThreadBatch final : SkimmableBatch {
    ThreadBatch(Walk& walk, unsigned thread)
        : walk(walk), index(thread), parser(walk.index_.events, walk.index_.metadata.big_endian) {}

    const Sample* next() override {
      return next_if([](const Record&) { return true; });
    }

    const Sample* next_at(const PageOffsets& offsets) override {
      return next_if([&](const Record& one) { return offsets[parser.ip_of(one) % kPageBytes]; });
    }

    const Sample* next_if(auto is_wanted) {
      for (Record record; direct ? direct->next_sample(record) : unpacked.next_sample(record);) {
        if (!is_wanted(record)) continue;
        try {
          return &parser.parse(record);
        } catch (const Malformed& error) {
          walk.log_damaged(*file, record, error);
        }
      }
      return nullptr;
    }

    unsigned thread() const override { return index; }

    Walk& walk;
    unsigned index;
    SampleParser parser;
    uint64_t number = 0;
    const InputFile* file = nullptr;
    uint64_t begin = 0;  // the range of the file that it stands for
    uint64_t end = 0;
    std::optional<ExtentReader> direct;  // empty if the samples are in `unpacked`
    UnpackedSamples unpacked;
  };

  void run_thread(unsigned thread) {
    try {
      ThreadBatch batch(*this, thread);
      const InputFile* last_file = nullptr;
      uint64_t last_end = 0;
      for (batch.number = thread; claim(batch); batch.number += threads_) {
        work_(batch);
        // The range starts at this thread's previous batch, because a faster thread may have
        // released those pages before this one read them in again.
        batch.file->release(batch.file == last_file ? last_end : batch.begin, batch.end);
        last_file = batch.file;
        last_end = batch.end;
        if (in_order_) take_turn(batch);
      }
    } catch (...) {
      fail();
    }
  }

  void fail() {
    const std::scoped_lock lock(claim_mutex_, turn_mutex_);
    if (!failure_) failure_ = std::current_exception();
    turn_changed_.notify_all();
    claimed_.notify_all();
  }

  bool claim(ThreadBatch& batch) {
    std::unique_lock lock(claim_mutex_);
    // A compressed extent makes any number of batches, so then they can only be cut in order.
    const bool sequential = index_.metadata.compressed;
    if (sequential) {
      claimed_.wait(lock, [&] { return failure_ || next_batch_ == batch.number; });
      ++next_batch_;
      claimed_.notify_all();
    }
    const size_t number = sequential ? next_extent_ : batch.number;
    if (failure_ || number >= index_.extents.size()) return false;
    const Extent& extent = index_.extents[number];
    extent.file->check_size();
    batch.file = extent.file;
    if (extent.compressed) {
      claim_part(extent, batch);
    } else {
      batch.direct.emplace(extent, index_.metadata.big_endian);
      batch.begin = extent.begin;
      batch.end = extent.end;
      ++next_extent_;
    }
    bytes_done_ += batch.end - batch.begin;
    if (progress_) progress_({Progress::Phase::kWalking, bytes_done_, index_.metadata.bytes});
    return true;
  }

  void claim_part(const Extent& extent, ThreadBatch& batch) {
    if (!unpacking_) unpacking_.emplace(extent, index_.metadata.big_endian);
    batch.direct.reset();
    batch.begin = unpacking_->offset();
    const bool more = batch.unpacked.refill(*unpacking_);
    batch.end = unpacking_->offset();
    if (more) return;
    unpacking_.reset();
    ++next_extent_;
  }

  void take_turn(const ThreadBatch& batch) {
    std::unique_lock lock(turn_mutex_);
    turn_changed_.wait(lock, [&] { return failure_ || turn_ == batch.number; });
    if (failure_) return;
    in_order_(batch.index);
    ++turn_;
    lock.unlock();
    turn_changed_.notify_all();
  }

  void log_damaged(const InputFile& file, const Record& record, const Malformed& error) {
    const std::lock_guard lock(claim_mutex_);
    damaged_.add(record.position, {Problem::Kind::kDamage, file.name(), record.offset,
                                   std::string("skipped a sample: ") + error.what()});
  }

  const Index& index_;
  unsigned threads_;
  const std::function<void(Batch&)>& work_;
  const std::function<void(unsigned)>& in_order_;
  const Recording::ProgressHandler& progress_;

  std::mutex claim_mutex_;
  std::condition_variable claimed_;
  size_t next_extent_ = 0;
  uint64_t next_batch_ = 0;
  uint64_t bytes_done_ = 0;
  std::optional<ExtentReader> unpacking_;
  ProblemLog damaged_;

  std::mutex turn_mutex_;
  std::condition_variable turn_changed_;
  uint64_t turn_ = 0;

  std::exception_ptr failure_;  // written under both mutexes
};

}  // namespace

ProblemLog walk(const Index& index, unsigned threads, const std::function<void(Batch&)>& work,
                const std::function<void(unsigned)>& in_order,
                const Recording::ProgressHandler& progress) {
  return Walk(index, threads, work, in_order, progress).run();
}

}  // namespace perfregs::detail
