"""What a study is: its protocol, its words and how it recruits."""
