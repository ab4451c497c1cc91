"""Operations that span packages: opening stores, init, hooks, status."""
