"""The HTTP interface: routes parse, call a service and return."""
