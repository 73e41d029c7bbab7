// SPDX-License-Identifier: GPL-2.0
// perf-regs, which perf runs as `perf regs`: parses the command line and runs a subcommand.
#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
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

int run(int argc, char** argv) {
  const std::vector<Command> commands = {info_command(), dump_command(), report_command(),
                                         check_command()};
  CLI::App app("Turns the registers that perf sampled into answers.", "perf-regs");
  app.set_version_flag("--version", "perf-regs " PERF_REGS_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 success, 1 unreadable or damaged input, 2 usage.");
  for (const Command& command : commands) {
    CLI::App* const subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->ignore_case();
    for (const Option& option : command.options) add_option(*subcommand, option);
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
  // write_output() deals with a closed pipe.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return perfregs::cli::run(argc, argv);
  } catch (const std::exception& error) {
    perfregs::cli::print_diagnostic(error.what());
    return perfregs::cli::kExitBadInput;
  }
}
