package pages

import "github.com/foyer/foyer/internal/mail"

type messageID int

const (
	passwordPrompt messageID = iota
	passwordChanged
	invitationPrompt
	invitationAccepted
	emailPrompt
	emailConfirmed
	invalidLink
	emailTaken
	retryLater
	invalidPasswordLength
	commonPassword
	personalPassword
	backToApp
	messageCount
)

// invitationMessages replaces the messages of the reset page for an account's first password.
var invitationMessages = map[messageID]messageID{passwordPrompt: invitationPrompt, passwordChanged: invitationAccepted}

type pageText struct{ Title, Body, Label, Button string }

var translations = map[mail.Language][messageCount]pageText{
	mail.English: {
		passwordPrompt:        {"Choose a new password", "Use at least 8 characters. Every device will be signed out.", "New password", "Set password"},
		passwordChanged:       {Title: "Your password is changed", Body: "Go back to the app and sign in with it."},
		invitationPrompt:      {"Choose a password", "Use at least 8 characters.", "Password", "Set password"},
		invitationAccepted:    {Title: "Your password is set", Body: "Go to the app and sign in with your email address and this password."},
		emailPrompt:           {Title: "Confirm your email address", Body: "Use this address for your account?", Button: "Confirm"},
		emailConfirmed:        {Title: "Your address is confirmed", Body: "You can close this page and go back to the app."},
		invalidLink:           {Title: "This link no longer works", Body: "A link works once, for a limited time. Ask for a new one in the app."},
		emailTaken:            {Title: "This address is taken", Body: "Another account has started to use it, so yours keeps its old one."},
		retryLater:            {Title: "Please try again later", Body: "That cannot be done just now. Your link has not been used up."},
		invalidPasswordLength: {Body: "A password needs 8 to 256 characters."},
		commonPassword:        {Body: "That password is too common. Choose one that is harder to guess."},
		personalPassword:      {Body: "A password must not be your name or email address."},
		backToApp:             {Button: "Back to the app"},
	},
	mail.Chinese: {
		passwordPrompt:        {"设置新密码", "请使用至少 8 个字符。所有设备都将退出登录。", "新密码", "设置密码"},
		passwordChanged:       {Title: "密码已修改", Body: "请返回应用，使用新密码登录。"},
		invitationPrompt:      {"设置密码", "请使用至少 8 个字符。", "密码", "设置密码"},
		invitationAccepted:    {Title: "密码已设置", Body: "请打开应用，使用你的邮箱和此密码登录。"},
		emailPrompt:           {Title: "确认你的邮箱", Body: "将此邮箱用于你的账号？", Button: "确认"},
		emailConfirmed:        {Title: "邮箱已确认", Body: "你可以关闭此页面并返回应用。"},
		invalidLink:           {Title: "链接已失效", Body: "链接有时效，且只能使用一次。请在应用中重新申请。"},
		emailTaken:            {Title: "此邮箱已被占用", Body: "另一个账号已开始使用此邮箱，你的账号仍使用原邮箱。"},
		retryLater:            {Title: "请稍后再试", Body: "暂时无法完成此操作。你的链接尚未被使用。"},
		invalidPasswordLength: {Body: "密码长度须为 8 到 256 个字符。"},
		commonPassword:        {Body: "此密码过于常见，请换一个更难猜到的密码。"},
		personalPassword:      {Body: "密码不能是你的名字或邮箱。"},
		backToApp:             {Button: "返回应用"},
	},
}
