from deepangel.shadowing import prefer_own_packages


def main() -> None:
    prefer_own_packages()
    from deepangel import cli

    cli.main()


if __name__ == "__main__":
    main()
