name: coppice
description: A self-managed Cluster API management cluster
runtime:
  name: nodejs
  options:
    # bin/program.js runs index.ts from dist/, which is compiled only when a source file has changed.
    typescript: false
main: bin/program.js
stackConfigDir: stacks
