namespace: waitcond
name: waitcond
version: 0.2.0
description: Create waitcond handles, wrap userdata, and wait for the machines that report.
readme: README.md
authors:
  - The waitcond project
tags:
  - cloud
  - infrastructure
