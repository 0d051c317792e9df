"""Who may reach the dashboard: its settings, sign-in and the guard on every request."""
