// SPDX-License-Identifier: GPL-2.0
// How a subcommand describes itself to main.cc, the only file that sees the option parser.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace perfregs::cli {

constexpr int kExitSuccess = 0;
constexpr int kExitBadInput = 1;
constexpr int kExitUsage = 2;

// Ends the program with kExitUsage. Any other exception ends it with kExitBadInput.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string names;       // "-i,--input"; a name without a dash is a positional argument
  std::string value_name;  // "FILE"; empty for a flag
  std::string help;
  // Holds the default, and receives the value. A vector takes commas and repeats.
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  // If there are any, the only values that a string may take, in any letter case.
  std::vector<std::string> choices = {};
  // It names recordings. A comma is then part of the name, and a string may be given only once.
  bool is_input = false;
};

inline Option as_input(Option option) {
  option.is_input = true;
  return option;
}

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  // Returns the exit status. It owns whatever the options point to.
  std::function<int()> run;
  // If the subcommand runs a program, receives the words from "--" or the first that is no option.
  std::vector<std::string>* program = nullptr;
};

Command record_command();
Command info_command();
Command dump_command();
Command report_command();
Command annotate_command();
Command diff_command();
Command check_command();

}  // namespace perfregs::cli
