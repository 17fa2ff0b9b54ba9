{"openapi": "3.1.0", "info": {"title": "tokserve", "version": "1"}, "paths": {}}
