"""`python -m clickchange`."""

from clickchange.cli import main

if __name__ == "__main__":
    main()
