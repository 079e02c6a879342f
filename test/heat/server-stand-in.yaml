# Takes the place of OS::Nova::Server, since the tests have no Nova. It shows the userdata that a server would run.
heat_template_version: 2018-08-31
parameters:
  image: { type: string }
  flavor: { type: string }
  networks: { type: json }
  user_data_format: { type: string }
  user_data: { type: string }
outputs:
  user_data: { value: { get_param: user_data } }
