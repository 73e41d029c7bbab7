// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The numbers of the perf.data format, and the limits that we put on it. They are spelled out
// because the build machine's <linux/perf_event.h> may be older than the recording.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfregs::detail {

// Documentation/guide/library.md lists these for users.
constexpr size_t kMaxEvents = 1 << 14;
constexpr size_t kMaxEventIds = 1 << 21;
constexpr size_t kMaxBuildIds = 1 << 20;
constexpr size_t kMaxNameBytes = 1 << 26;    // all distinct paths, comms and build ids together
constexpr size_t kMaxStringBytes = 1 << 17;  // one string of the header; Linux's longest argument
constexpr size_t kMaxArguments = 1 << 16;
constexpr size_t kMaxEventNameBytes = 1 << 10;
constexpr unsigned kMaxVectorQwords = 32;
constexpr int kMaxZstdWindowLog = 27;  // what perf record -z22 needs
constexpr size_t kMaxProblems = 16;

// Only a compressed file that holds little else can reach this.
constexpr uint64_t max_side_band_records(uint64_t file_bytes) {
  return (1 << 19) + file_bytes / 16;
}

// A batch is small enough that what is made of it stays in the cache, and large enough to hide the
// cost of handing it over.
constexpr size_t kBatchBytes = 256 << 10;
constexpr size_t kBatchRecords = 4096;

constexpr size_t kRecordHeaderBytes = 8;
constexpr size_t kMaxRecordBytes = 1 << 16;

enum RecordType : uint32_t {
  kRecordMmap = 1,
  kRecordLost = 2,
  kRecordComm = 3,
  kRecordExit = 4,
  kRecordThrottle = 5,
  kRecordFork = 7,
  kRecordSample = 9,
  kRecordMmap2 = 10,
  kRecordLostSamples = 13,
  kRecordKsymbol = 17,
  kLastKernelRecord = 22,
  kRecordAttr = 64,
  kRecordTracingData = 66,
  kRecordBuildId = 67,
  kRecordAuxtrace = 71,
  kRecordEventUpdate = 78,
  kRecordFeature = 80,
  kRecordCompressed = 81,
  kRecordCompressed2 = 83,
  kLastToolRecord = 86,
  // Up to here a type may be a newer perf's. Beyond, it is taken for damage.
  kLastPlausibleRecord = 127,
  kFirstSimpleperfRecord = 0x8001,
  kLastSimpleperfRecord = 0x8020,
};

constexpr bool is_simpleperf_record(uint32_t type) {
  return type >= kFirstSimpleperfRecord && type <= kLastSimpleperfRecord;
}

constexpr bool is_known_record(uint32_t type) {
  return (type >= kRecordMmap && type <= kLastKernelRecord) ||
         (type >= kRecordAttr && type <= kLastToolRecord) || is_simpleperf_record(type);
}

// perf_event_header.misc. The high bits mean different things for different records.
constexpr uint16_t kMiscCpuMode = 7;
constexpr uint16_t kMiscMmapData = 1 << 13;
constexpr uint16_t kMiscCommExec = 1 << 13;
constexpr uint16_t kMiscForkExec = 1 << 13;
constexpr uint16_t kMiscExactIp = 1 << 14;
constexpr uint16_t kMiscMmapBuildId = 1 << 14;
constexpr uint16_t kMiscBuildIdSize = 1 << 15;
constexpr uint16_t kMiscLostSamplesBpf = 1 << 15;

enum Feature : unsigned {
  kFeatureBuildId = 2,
  kFeatureHostname = 3,
  kFeatureOsRelease = 4,
  kFeatureVersion = 5,
  kFeatureArch = 6,
  kFeatureCpuDesc = 8,
  kFeatureCpuid = 9,
  kFeatureCmdline = 11,
  kFeatureEventDesc = 12,
  kFeatureDirFormat = 24,
};

constexpr uint64_t kKnownSampleFields = (1 << 25) - 1;

constexpr uint64_t kReadTimeEnabled = 1 << 0;
constexpr uint64_t kReadTimeRunning = 1 << 1;
constexpr uint64_t kReadId = 1 << 2;
constexpr uint64_t kReadGroup = 1 << 3;
constexpr uint64_t kReadLost = 1 << 4;
constexpr uint64_t kKnownReadFormat = (1 << 5) - 1;

constexpr uint64_t kBranchHwIndex = 1 << 17;
constexpr uint64_t kBranchCounters = 1 << 19;

constexpr uint64_t kRegsAbi32 = 1;
constexpr uint64_t kRegsAbi64 = 2;
constexpr uint64_t kRegsAbiSimd = 4;

}  // namespace perfregs::detail
