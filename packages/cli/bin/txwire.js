#!/usr/bin/env node
// This file exists before a build, so an install in a fresh checkout can link the command.
import '../dist/main.mjs';
