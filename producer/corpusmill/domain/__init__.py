"""Training a domain kit, and generating pairs with one."""
