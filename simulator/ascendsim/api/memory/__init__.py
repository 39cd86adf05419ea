"""Local memory: positions, queues, pools, and the scalar unit's loads and stores."""
