// SPDX-License-Identifier: GPL-2.0
// A test that runs perf-regs, whose path is COMMAND_PATH, as a user would.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdio>
#include <string>

#include "scratch.h"

namespace perfregs::cli {

class RunsCommand : public InScratch {
 protected:
  // What a script prints, and then "[STATUS]" if it or a part of a pipe fails. `regs` is the
  // command.
  static std::string run(const std::string& script) {
    save("script", "set -o pipefail; regs() { '" COMMAND_PATH "' \"$@\"; }\n" + script);
    std::FILE* const pipe = popen("bash script 2>&1", "r");
    std::string output;
    for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
    const int status = pclose(pipe);
    if (output.ends_with('\n')) output.pop_back();
    return status == 0 ? output : output + "[" + std::to_string(WEXITSTATUS(status)) + "]";
  }

  static std::string json(const std::string& arguments, const std::string& filter) {
    return run("regs " + arguments + " --format json | jq -c '" + filter + "'");
  }

  // With one space for each run of white space.
  static std::string text(const std::string& arguments) {
    return run("regs " + arguments + " | tr -s ' \\n' ' '");
  }
};

#define EXPECT_HAS(text, part) EXPECT_THAT(text, testing::HasSubstr(part))
#define EXPECT_LACKS(text, part) EXPECT_THAT(text, testing::Not(testing::HasSubstr(part)))

}  // namespace perfregs::cli
