"""Each module here adds its tools to the server. None may merge, revoke, accept or waive."""
