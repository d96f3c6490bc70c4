"""The HTTP server: MCP, a JSON API and the web page."""
