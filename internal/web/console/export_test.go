package console

const UserErrorsFragment = userErrorsFragment
