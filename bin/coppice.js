#!/usr/bin/env node
require("./ready");
require(`${__dirname}/../dist/cli/main`);
