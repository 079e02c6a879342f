"""The documentation of the options in module_utils/api.py."""


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  name:
    description: The handle's name, which is unique in its project.
    type: str
    required: true
  url:
    description: The server's address. Taken from C(WAITCOND_URL) when not given.
    type: str
    required: true
  api_key:
    description: A C(write) or C(admin) key. Taken from C(WAITCOND_API_KEY) when not given. It is never logged.
    type: str
  api_key_file:
    description: A file that holds the key, in place of I(api_key). Taken from C(WAITCOND_API_KEY_FILE) when not given.
    type: path
  ca_path:
    description: A PEM file with the certificate authority to trust for the server.
    type: path
  retry_seconds:
    description: For how long the server may be unavailable at a stretch before the task fails.
    type: int
    default: 300
"""
