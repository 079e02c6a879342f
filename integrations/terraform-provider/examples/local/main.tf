terraform {
  required_providers {
    waitcond = { source = "waitcond/waitcond" }
  }
}

variable "names" {
  default = ["web1", "web2", "web3", "web4"]
}

resource "waitcond_handle" "web" {
  name_prefix = "web"
  expect      = var.names
  timeout     = "10m"
}

resource "waitcond_userdata" "web" {
  for_each   = toset(var.names)
  handle     = waitcond_handle.web.id
  machine_id = each.key
  body       = <<-EOT
    #!/bin/sh
    set -e
    waitcond-stage "making a key"
    waitcond-data "$(od -An -N8 -tx1 /dev/urandom | tr -d ' \n')"
  EOT
}

module "web" {
  source    = "./machine"
  for_each  = toset(var.names)
  user_data = waitcond_userdata.web[each.key].rendered
}

resource "waitcond_wait" "web" {
  handle     = waitcond_handle.web.id
  machines   = { for name, machine in module.web : name => machine.id }
  store_data = true
}

output "keys" {
  value     = waitcond_wait.web.data
  sensitive = true
}
