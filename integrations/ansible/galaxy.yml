namespace: waitcond
name: waitcond
version: 0.1.0
description: Create waitcond handles, and wait for the machines that signal them.
readme: README.md
authors:
  - The waitcond project
tags:
  - cloud
  - infrastructure
