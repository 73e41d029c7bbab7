// SPDX-License-Identifier: GPL-2.0
// How the page begins. It has no script, and its policy forbids loading anything.
#pragma once

#include <string_view>

namespace perfregs::cli {

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --ink: #1b1f24; --dim: #59636e; --paper: #fff; --card: #f6f8fa;
  --rule: #d1d9e0; --link: #0550ae; --alarm: #c2410c }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --dim: #9aa4af; --paper: #0d1117; --card: #161b22; --rule: #30363d;
    --link: #79c0ff; --alarm: #fb923c } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin-bottom: 0 }
h2 { font-size: 1.2rem; margin: 2rem 0 0; border-bottom: 1px solid var(--rule) }
h3, h4 { font-size: 1rem; margin: 0 }
section > h3 { margin: 1.25rem 0 .25rem }
p { margin: .25rem 0 }
a { color: var(--link) }
code, .operands td { font: 13px/1.5 ui-monospace, monospace }
h4 code { font-size: 15px; font-weight: 600; margin-right: 1em }
.dim, h4 span, th { color: var(--dim); font-weight: 400 }
.finding, .note, .instruction { background: var(--card); border-radius: 6px; padding: .7rem 1rem;
  margin: .7rem 0 }
.finding { border-left: 4px solid var(--alarm) }
.finding h3 { font-size: 1.1rem }
.finding h4 { color: var(--dim); font-size: .85rem; font-weight: 400; margin-top: .6rem }
.advice { margin-top: .6rem }
.note ul, .callers { margin: .25rem 0; padding-left: 1.2rem }
.source { font: 13px/1.5 ui-monospace, monospace; background: var(--paper); width: 100%;
  border: 1px solid var(--rule); margin: .4rem 0 }
.source th { text-align: right; width: 3em; user-select: none }
.source td { white-space: pre }
.source .here { background: hsl(25 95% 50% / .16) }
.timeline { display: flex; align-items: flex-end; gap: 1px; height: 2.2rem;
  border-bottom: 1px solid var(--dim) }
.timeline i { flex: 1; background: var(--alarm) }
.axis { display: flex; justify-content: space-between; color: var(--dim); font-size: 12px }
.callers { list-style: none; padding: 0 }
.callers li { padding-left: 4em; text-indent: -4em }
.callers b { display: inline-block; width: 3.4em; margin-right: .6em; text-indent: 0; text-align: right }
summary { cursor: pointer }
.instruction:target { outline: 2px solid var(--link) }
.scroll { overflow-x: auto }
table { border-collapse: collapse }
th, td { text-align: left; padding: .15rem .9rem .15rem 0; white-space: nowrap; vertical-align: top }
.functions, .loops { font-size: 14px }
.functions td, .loops td { border-top: 1px solid var(--rule) }
td.name, .operands td:last-child { white-space: normal; min-width: 14em }
.number { text-align: right; font-variant-numeric: tabular-nums }
.heat { border-collapse: separate; border-spacing: 2px; margin: .4rem 0; font-size: 12px }
.heat td, .heat thead th + th { padding: .2rem 0; text-align: center; min-width: 3.2em }
.heat.wide td, .heat.wide thead th + th { min-width: 2.2em }
.heat.widest td, .heat.widest thead th + th { min-width: 1.1em; font-size: 10px }
.heat td { background: hsl(var(--hue) 75% 38% / calc(.06 + var(--share) * .94)); border-radius: 2px }
.heat td.hot { color: #fff }
.heat td.none { background: none; color: var(--dim) }
</style>
)";

}  // namespace perfregs::cli
