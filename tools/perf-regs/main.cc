// SPDX-License-Identifier: GPL-2.0
// perf-regs, which perf runs as `perf regs`: parses the command line and runs a subcommand.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <span>
#include <type_traits>

#include "command.h"
#include "output.h"

namespace perfregs::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<typename T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(option.names, *target, option.help);
    } else {
      CLI::Option* const added = app.add_option(option.names, *target, option.help);
      added->type_name(option.value_name);
      if constexpr (std::is_same_v<T, std::vector<std::string>>) {
        added->allow_extra_args(false);
        if (!option.is_input) added->delimiter(',');
      } else {
        if (!option.is_input) added->take_last();
        if (!target->empty()) added->capture_default_str();
      }
      if (!option.choices.empty())
        added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
    }
  };
  std::visit(add, option.target);
}

int usage_error(const std::string& message, const std::string& command) {
  print_diagnostic(message);
  std::cerr << "Try 'perf-regs " << command << (command.empty() ? "" : " ") << "--help'.\n";
  return kExitUsage;
}

// Whether the word after this option is its value.
bool awaits_value(const CLI::App& subcommand, const std::string& word) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* const option = subcommand.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_max() != 0;
  };
  if (word.starts_with("--")) return takes_value(word);
  for (size_t at = 1; at < word.size(); ++at) {
    if (takes_value({'-', word[at]})) return at + 1 == word.size();
  }
  return false;
}

// Takes a program's words out of the parser's reach, since it would find its own syntax in them.
// Returns the number of words before them.
int split_off_program(const CLI::App& subcommand, std::span<char*> words,
                      std::vector<std::string>& program) {
  size_t end = 2;
  while (end < words.size() && words[end][0] == '-' && words[end] != std::string_view("--")) {
    end += awaits_value(subcommand, words[end]) ? 2 : 1;
  }
  if (end >= words.size()) return static_cast<int>(words.size());
  const std::span<char*> rest = words.subspan(words[end] == std::string_view("--") ? end + 1 : end);
  program.assign(rest.begin(), rest.end());
  return static_cast<int>(end);
}

int run(int argc, char** argv) {
  // write_output() deals with a closed pipe.
  const auto inherited_sigpipe = std::signal(SIGPIPE, SIG_IGN);
  const std::vector<Command> commands = {record_command(), info_command(),     dump_command(),
                                         report_command(), annotate_command(), diff_command(),
                                         check_command()};
  CLI::App app("Turns the registers that perf sampled into answers.", "perf-regs");
  app.set_version_flag("--version", "perf-regs " PERF_REGS_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 success, 1 unreadable or damaged input, 2 usage, 3 a finding that --fail-on "
      "names.");
  for (const Command& command : commands) {
    CLI::App* const subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->ignore_case();
    for (const Option& option : command.options) add_option(*subcommand, option);
    if (command.program != nullptr && argc > 1 && subcommand->check_name(argv[1])) {
      argc = split_off_program(*subcommand, std::span(argv, argc), *command.program);
      std::signal(SIGPIPE, inherited_sigpipe);
    }
  }
  const auto chosen = [&] {
    return app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name();
  };

  try {
    app.parse(argc, argv);
    for (const Command& command : commands) {
      if (command.name == chosen()) return command.run();
    }
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what(), chosen());
  } catch (const UsageError& error) {
    return usage_error(error.what(), chosen());
  }
  std::cerr << app.help();
  return kExitUsage;
}

}  // namespace
}  // namespace perfregs::cli

int main(int argc, char** argv) {
  try {
    return perfregs::cli::run(argc, argv);
  } catch (const std::exception& error) {
    perfregs::cli::print_diagnostic(error.what());
    return perfregs::cli::kExitBadInput;
  }
}
